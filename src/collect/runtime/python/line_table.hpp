// The three formats in which CPython maps bytecode to source lines.
#pragma once

#include <cstdint>
#include <string_view>

namespace wick::runtime::python {

// The line of the instruction `offset` bytes into the bytecode. One that has no line of its own
// takes that of the one before, and one outside the table takes `first_line`.
uint32_t find_line(int minor, std::string_view table, uint32_t first_line, uint32_t offset);

}  // namespace wick::runtime::python
