// Where to probe a function's entry. The kernel emulates pushes and jumps, but runs any other
// probed instruction in a single step, which costs a second trap. For a parser process.
#pragma once

#include "elf/elf_file.hpp"

namespace wick::heap {

// The first such instruction, if the stack and the first `arguments` arguments are still as they
// were on entry. Otherwise the function's start.
elf::Address cheapest_entry(const elf::ElfFile& file, elf::Address function, int arguments);

}  // namespace wick::heap
