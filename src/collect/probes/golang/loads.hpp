// What a function's machine code loads, which shows where a stripped runtime keeps its variables.
// The code is read from top to bottom, so this suits only short, simple functions.
#pragma once

#include <optional>
#include <vector>

#include "unwind/code.hpp"

namespace wick::golang {

// Of whole 64-bit words only.
struct Loads {
  struct Call {
    elf::Address function, argument;
  };

  std::vector<elf::Address> globals;  // in order, each once
  std::vector<Call> calls;  // whose first argument is a fixed address, which they may load
  // The offset of the first field that is loaded through the first argument.
  std::optional<uint64_t> first_field;
};

// `machine` is ELF's number for the processor.
Loads loads_of(uint16_t machine, const unwind::Code& code);

}  // namespace wick::golang
