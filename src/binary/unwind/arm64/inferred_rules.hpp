// Rules for code that no table describes, found by following the stack along its control flow.
// On arm64 that includes every PLT and the vDSO. It needs 16 bytes of memory for each byte of
// code, and 72 for each step of the longest function.
#pragma once

#include <cstdint>

#include "unwind/arm64/flow.hpp"
#include "unwind/canvas.hpp"

namespace wick::unwind::arm64 {

// Takes one from `steps` for each instruction that it follows, and stops when none is left.
Flow infer(const UndescribedCode& input, uint64_t& steps);

void paint_inferred(const UndescribedCode& input, uint64_t& steps, Canvas& canvas);

}  // namespace wick::unwind::arm64
