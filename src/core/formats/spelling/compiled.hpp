// Which language a native function was written in, as far as its name shows. Any thread.
#pragma once

#include "formats/spelling/shapes.hpp"

namespace wick::formats::spelling {

// Of a program's functions, the one that is latest here tells the most.
enum class Compiled : uint8_t { Unknown, Cpp, Rust };

inline Compiled language_of(std::string_view name) {
  if (starts_with_any(name, {"core::", "alloc::", "std::rt::", "std::sys::"}))
    return Compiled::Rust;
  return contains(name, "::") ? Compiled::Cpp : Compiled::Unknown;
}

}  // namespace wick::formats::spelling
