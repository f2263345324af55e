// The line of a Ruby instruction.
#pragma once

#include "runtime/memory.hpp"

namespace wick::runtime::ruby {

// `lines` is the address of the code's insns_info. 0 if that cannot be read.
uint32_t line_at(const Memory& memory, uint64_t lines, uint32_t instruction);

}  // namespace wick::runtime::ruby
