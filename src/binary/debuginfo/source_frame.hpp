// What is known about the code at one address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "profile/source_frame.hpp"

namespace wick::debuginfo {

// Names and paths are cut to this length.
constexpr size_t max_name_bytes = 1024;

// Of more frames at one address, the innermost are dropped.
constexpr size_t max_inline_depth = 128;

// How many bytes on either side of an offset have the same frames. Without source lines that is the
// whole function, so a process's next sample in it needs no question.
struct Reach {
  uint32_t before = 0;
  uint32_t after = 0;
};

}  // namespace wick::debuginfo
