// The three formats in which CPython maps bytecode to source lines.
#pragma once

#include <cstdint>
#include <string_view>

namespace wick::runtime::python {

struct Position {
  uint32_t line = 0;
  uint32_t column = 0;  // from 1, in bytes; known from 3.11
};

// The position of the instruction `offset` bytes into the bytecode. One that has no line of its own
// takes that of the one before, and one outside the table takes `first_line`.
Position find_position(int minor, std::string_view table, uint32_t first_line, uint32_t offset);

// How much bytecode a table of 3.11 or later describes.
uint64_t bytes_located_by(std::string_view table);

}  // namespace wick::runtime::python
