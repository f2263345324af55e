// Where a managed frame has its return address, from at most 64 bytes of its x86-64 code.
#pragma once

#include "runtime/memory.hpp"

namespace wick::runtime::dotnet {

struct FrameShape {
  // From the stack pointer to the return address. In a frame that has set its frame pointer, this
  // is only what its prologue has taken.
  uint32_t bytes = 0;
  bool has_frame_pointer = false;
  bool replaces_loop = false;  // see wick_dotnet_replaced
};

// At `address` in the code that begins at `start`. Only an interrupted frame can be returning.
FrameShape shape_at(const Memory& memory, uint64_t start, uint64_t address, bool is_interrupted);

}  // namespace wick::runtime::dotnet
