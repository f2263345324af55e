// From a linker symbol to the name that a profile shows. A crafted Rust symbol can take any amount
// of time and memory, so untrusted ones belong in the worker process.
#pragma once

#include <string>
#include <string_view>

namespace wick::debuginfo {

// Longer symbols are cut when they are read, and so are shown mangled.
constexpr size_t max_symbol_bytes = 64 << 10;

// Without "@version" and the suffixes of compiler-made clones, such as ".isra.0" and ".cold".
std::string_view undecorated(std::string_view symbol);

// C++ loses parameters, return type, template arguments and ABI tags; Rust loses its hash.
// The result is valid UTF-8 of at most max_name_bytes.
std::string display_name(std::string_view symbol);

// Valid UTF-8 of at most max_name_bytes, ending in "..." if it was cut.
std::string bounded_name(std::string_view name);

}  // namespace wick::debuginfo
