// Reads a file of format 1 as an index and parts, with one profile in each part. Any thread.
//
//   "WICKHIST", u32 version    integers are little-endian
//   u32 CRC-32                 of all that follows
//   u32 size, Index            a zstd frame
//   Stacks, for each profile   a zstd frame each
#pragma once

#include "history/part.hpp"

namespace wick::history {

// The file does not say when its window was, so the caller fills that in.
[[nodiscard]] Result<Index> decode_format1_index(std::string_view section, uint64_t first_offset,
                                                 uint64_t end_offset);

[[nodiscard]] Result<Part> decode_format1_part(std::string_view section);

}  // namespace wick::history
