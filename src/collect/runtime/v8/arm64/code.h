// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// arm64: V8's registers, and the instructions that the agent looks for in its code.
#pragma once

#include "runtime/arm64_code.h"

#define WICK_V8_REGISTER_FUNCTION 1
#define WICK_V8_REGISTER_WASM_INSTANCE 7
#define WICK_V8_REGISTER_BYTECODE_OFFSET 19
#define WICK_V8_REGISTER_BYTECODE 20

// The builtins start on a page with DeoptimizationEntry_Eager, which pushes v25 to v28, at either
// width.
#define WICK_V8_FIRST_BUILTIN 0x2d0173fb2dbe6bf9ULL
#define WICK_V8_FIRST_BUILTIN_MASK 0x3fffffff3fffffffULL

// The target of the conditional branch that ends with these eight bytes, or 0.
WICK_INLINE __u64 wick_v8_branch_target(__u64 last_bytes, __u64 end) {
  return end % 4 == 0 ? wick_arm64_branch_target(last_bytes >> 32, end - 4) : 0;
}

// The same for a jump back to the head of a loop. One back from a slow path has a trap after it.
WICK_INLINE __u64 wick_v8_loop_head(__u64 last_bytes, __u32 next_bytes, __u64 end) {
  if (end % 4 != 0 || next_bytes >> 24 == 0xd4) return 0;
  const __u64 target = wick_arm64_jump_target(last_bytes >> 32, end - 4);
  return target < end ? target : 0;
}
