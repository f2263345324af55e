// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// x86-64: V8's registers, and the instructions with which its code enters and leaves a frame.
#pragma once

#include "runtime/v8/layout.h"

#define WICK_V8_REGISTER_FUNCTION 5       // rdi
#define WICK_V8_REGISTER_WASM_INSTANCE 4  // rsi
#define WICK_V8_REGISTER_BYTECODE_OFFSET 9
#define WICK_V8_REGISTER_BYTECODE 12

// The builtins start with DeoptimizationEntry_Eager: sub $BYTES,%rsp.
#define WICK_V8_FIRST_BUILTIN 0xec8148ULL
#define WICK_V8_FIRST_BUILTIN_MASK 0xffff0000ffffffULL

// The 16 bytes before the pc, and the 24 from it on.
#define WICK_V8_BYTES_BEFORE_PC 16
struct wick_v8_text {
  __u64 before[2];
  __u64 after[3];
};

#define WICK_V8_LINK 0xe5894855U                 // push %rbp; mov %rsp,%rbp
#define WICK_V8_LINK_AND_FILL 0x5756e5894855ULL  // the same; push %rsi; push %rdi
#define WICK_V8_UNLINK 0x5de58b48U               // mov %rbp,%rsp; pop %rbp

// The eight bytes that start `skip` bytes into two words.
WICK_INLINE __u64 wick_v8_bytes(__u64 low, __u64 high, __u32 skip) {
  return skip == 0 ? low : low >> 8 * skip | high << (64 - 8 * skip);
}

// The target of the call that ends with these eight bytes, or 0 if it is not a direct one.
WICK_INLINE __u64 wick_v8_call_target(__u64 last_bytes, __u64 return_address) {
  return (__u8)(last_bytes >> 24) == 0xe8 ? return_address + (__s32)(last_bytes >> 32) : 0;
}

// The same for a conditional branch with a long displacement.
WICK_INLINE __u64 wick_v8_branch_target(__u64 last_bytes, __u64 end) {
  return (last_bytes >> 16 & 0xf0ff) == 0x800f ? end + (__s32)(last_bytes >> 32) : 0;
}

// The same for a jump back to the head of a loop, which Maglev aligns.
WICK_INLINE __u64 wick_v8_loop_head(__u64 last_bytes, __u32 next_bytes, __u64 end) {
  (void)next_bytes;
  const __s32 distance = (__u8)(last_bytes >> 24) == 0xe9   ? (__s32)(last_bytes >> 32)
                         : (__u8)(last_bytes >> 48) == 0xeb ? (__s8)(last_bytes >> 56)
                                                            : 0;
  return distance < 0 && (end + distance) % 16 == 0 ? end + distance : 0;
}

// For any of V8's code.
WICK_INLINE int wick_v8_stage(const struct wick_v8_text* text) {
  const __u8 opcode = (__u8)text->after[0];
  if (opcode == 0xc2 || opcode == 0xc3) return WICK_V8_RETURNING;
  if ((__u32)text->after[0] == WICK_V8_LINK) return WICK_V8_ENTERING;
  const __u32 from_previous = (__u32)wick_v8_bytes(text->before[1], text->after[0], 7);
  return from_previous == WICK_V8_LINK ? WICK_V8_SAVED_FP : WICK_V8_IN_BODY;
}

// Baseline code starts with: set %ebx; movabs $BYTECODE,%r12; call BaselineOutOfLinePrologue.
WICK_INLINE int wick_v8_enters_baseline(const struct wick_v8_text* text) {
  const __u8* pc = (const __u8*)text + WICK_V8_BYTES_BEFORE_PC;
  const int movabs = pc[0] == 0xbb ? 5 : pc[0] == 0x33 ? 2 : pc[0] == 0xe8 ? -10 : 0;
  const __u64 opcode = movabs >= 0 ? text->after[0] >> 8 * movabs : text->before[0] >> 48;
  const __u8 next = movabs >= 0 ? (__u8)(text->after[1] >> 8 * (movabs + 2)) : pc[0];
  return (__u16)opcode == 0xbc49 && next == 0xe8;
}

WICK_INLINE int wick_v8_links_and_fills(__u64 low, __u64 high, __u32 skip) {
  return wick_v8_bytes(low, high, skip) << 16 == WICK_V8_LINK_AND_FILL << 16;
}

WICK_INLINE int wick_v8_unlinks(__u64 low, __u64 high, __u32 skip) {
  return (__u32)wick_v8_bytes(low, high, skip) == WICK_V8_UNLINK;
}

// For a compiled JavaScript function. Anything else is WICK_V8_IN_BODY.
WICK_INLINE int wick_v8_function_stage(const struct wick_v8_text* text) {
  const __u64 far = text->before[0];
  const __u64 near = text->before[1];
  const __u64* after = text->after;
  // Before V8 13, three instructions come first, which test whether the code is still good.
  if (wick_v8_links_and_fills(after[0], after[1], 0) ||
      wick_v8_links_and_fills(after[0], after[1], 6) ||
      wick_v8_links_and_fills(after[1], after[2], 2) ||
      wick_v8_links_and_fills(after[1], after[2], 6) || wick_v8_enters_baseline(text)) {
    return WICK_V8_ENTERING;
  }
  if (wick_v8_links_and_fills(near, after[0], 7)) return WICK_V8_SAVED_FP;
  if (wick_v8_links_and_fills(near, after[0], 4) || wick_v8_links_and_fills(near, after[0], 3)) {
    return WICK_V8_FILLING;
  }
  // A compare, a short or a long branch and a return follow the pop.
  const int has_left = wick_v8_unlinks(near, 0, 4) || wick_v8_unlinks(near, 0, 0) ||
                       wick_v8_unlinks(far, near, 6) || wick_v8_unlinks(far, near, 3) ||
                       wick_v8_unlinks(far, near, 2);
  return has_left ? WICK_V8_LEFT : WICK_V8_IN_BODY;
}
