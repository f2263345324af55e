// V8's table of how long each bytecode is. Newer builds do not export it, so it is found by its
// first entries. Reads at most 32 MiB.
#pragma once

#include <array>

#include "elf/elf_file.hpp"

namespace wick::runtime::v8 {

// With operands of single, double and quadruple width. 0 for what is no bytecode.
using BytecodeSizes = std::array<std::array<uint8_t, 256>, 3>;

BytecodeSizes find_bytecode_sizes(const elf::ElfFile& file);

}  // namespace wick::runtime::v8
