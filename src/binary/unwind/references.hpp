// What a function's code refers to. A stripped file has no other record of where its structs keep
// their fields, or of where its private functions are.
#pragma once

#include "unwind/code.hpp"

namespace wick::unwind {

// Each in the order of the code.
struct References {
  std::vector<elf::Address> callees;         // by a call or a jump
  std::vector<elf::Address> variables;       // that it loads from
  std::vector<int64_t> fields;               // offsets from a pointer that it loads from
  std::vector<elf::Address> indirect_jumps;  // where they are
};

// By e_machine.
References find_references(uint16_t machine, const Code& function);

}  // namespace wick::unwind
