// Short names for C++ functions: scopes and the function's own name, nothing else.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wick::debuginfo {

// Compilers number lambdas differently and DWARF does not number them, so all share this name.
constexpr std::string_view lambda_name = "{lambda}";
constexpr std::string_view unnamed_type_name = "{unnamed}";

// Nothing if `symbol` is not an Itanium ABI name.
std::optional<std::string> demangle_cpp(std::string_view symbol);

}  // namespace wick::debuginfo
