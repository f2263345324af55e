// Reads the few instructions that stubs are made of, on x86-64 and arm64.
#pragma once

#include <optional>

#include "elf/elf_file.hpp"

namespace wick::debuginfo {

// The slot that the stub around `address` jumps through. `table` is where its section starts.
std::optional<elf::Address> slot_of_stub(const elf::ElfFile& file, elf::Address table,
                                         elf::Address address);

// Where the function at `address` leads, if it is one jump.
std::optional<elf::Address> target_of_jump(const elf::ElfFile& file, elf::Address address);

}  // namespace wick::debuginfo
