// Names for Rust functions, from the legacy mangling (_ZN...17h<hash>E) and from v0 (_R...).
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wick::debuginfo {

// Nothing if `symbol` is in neither mangling.
std::optional<std::string> demangle_rust(std::string_view symbol);

}  // namespace wick::debuginfo
