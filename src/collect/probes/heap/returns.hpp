// The instructions at which functions return. Probes there see a result without a uretprobe, which
// would replace the return address under exceptions and stack walks. For a parser process.
// Limit: 200,000 instructions.
#pragma once

#include <set>

#include "elf/elf_file.hpp"

namespace wick::heap {

struct Returns {
  std::set<elf::Address> plain;
  std::set<elf::Address> tail_calls;    // jumps to a function that returns its first argument
  std::set<elf::Address> jump_targets;  // of the code that leads to them
};

bool returns_first_argument(std::string_view function);

// Follows jumps into other functions of the file, but not into `fillers`, which return their first
// argument and which the whole program calls. Fails unless each place surely starts an instruction.
[[nodiscard]] Result<Returns> find_returns(const elf::ElfFile& file,
                                           const std::set<elf::Address>& functions,
                                           const std::set<elf::Address>& fillers);

}  // namespace wick::heap
