// The JVM's names as Wick shows them.
#pragma once

#include <string>
#include <string_view>

namespace wick::runtime::hotspot {

// Class files write a character beyond U+FFFF as two surrogates.
std::string from_java_utf8(std::string_view text);

// "com.shop.Cart.total". A generated class loses the numbers that differ from run to run.
std::string format_method(std::string_view class_name, std::string_view method_name);

// "vtable chunks [stub]", without the address or signature that some have.
std::string format_stub(std::string_view name);

}  // namespace wick::runtime::hotspot
