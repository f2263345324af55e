// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The few arm64 instructions with which generated code builds frames and passes control.
// Compiled as BPF C and as C++.
#pragma once

#include "wick/walk_state.h"

#define WICK_ARM64_FP 29
#define WICK_ARM64_LR 30

#define WICK_ARM64_PUSH_RECORD 0xa9bf7bfdU  // stp fp, lr, [sp, #-16]!
#define WICK_ARM64_POP_RECORD 0xa8c17bfdU   // ldp fp, lr, [sp], #16
#define WICK_ARM64_LINK 0x910003fdU         // mov fp, sp
#define WICK_ARM64_UNLINK 0x910003bfU       // mov sp, fp
#define WICK_ARM64_RETURN 0xd65f03c0U       // ret

WICK_INLINE __s64 wick_arm64_signed(__u32 word, __u32 at, __u32 width) {
  return (__s64)((__u64)word << (64 - at - width)) >> (64 - width);
}

// Of a b or a bl at `pc`.
WICK_INLINE __u64 wick_arm64_target(__u32 word, __u64 pc) {
  return pc + 4 * wick_arm64_signed(word, 0, 26);
}

WICK_INLINE int wick_arm64_is_direct_call(__u32 word) {
  return word >> 26 == 0x25;
}

WICK_INLINE int wick_arm64_is_indirect_call(__u32 word) {
  return (word & 0xfffffc1f) == 0xd63f0000;
}

WICK_INLINE int wick_arm64_is_call(__u32 word) {
  return wick_arm64_is_direct_call(word) || wick_arm64_is_indirect_call(word);
}

WICK_INLINE int wick_arm64_is_direct_jump(__u32 word) {
  return word >> 26 == 5;
}

WICK_INLINE int wick_arm64_is_indirect_jump(__u32 word) {
  return (word & 0xfffffc1f) == 0xd61f0000;
}

// Of b.cond, cbz, tbz and their opposites. Zero for any other instruction.
WICK_INLINE __u64 wick_arm64_branch_target(__u32 word, __u64 pc) {
  if ((word & 0x7e000000) == 0x36000000) return pc + 4 * wick_arm64_signed(word, 5, 14);
  const int is_branch = word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000;
  return is_branch ? pc + 4 * wick_arm64_signed(word, 5, 19) : 0;
}

// Where a b or a b.al leads. Zero for any other instruction.
WICK_INLINE __u64 wick_arm64_jump_target(__u32 word, __u64 pc) {
  if ((word & 0xff00001f) == 0x5400000e) return pc + 4 * wick_arm64_signed(word, 5, 19);
  return wick_arm64_is_direct_jump(word) ? wick_arm64_target(word, pc) : 0;
}

// A return, an indirect jump or a trap: the instruction does not say what runs next.
WICK_INLINE int wick_arm64_ends_path(__u32 word) {
  return (word & 0xffbffc1f) == 0xd61f0000 || word >> 24 == 0xd4 || word >> 16 == 0;
}

// An ldp or an stp of the link register and another, from sp.
WICK_INLINE int wick_arm64_pairs_link(__u32 word) {
  return (word & 0xfe007fe0) == 0xa8007be0 || (word & 0xfe0003ff) == 0xa80003fe;
}

// The same, with the frame pointer first.
WICK_INLINE int wick_arm64_moves_record(__u32 word) {
  return (word & 0xfe007fff) == 0xa8007bfd;
}

// These two are for an ldp or an stp of whole registers.
WICK_INLINE int wick_arm64_loads(__u32 word) {
  return (word >> 22 & 1) != 0;
}

// From sp as it is before the instruction.
WICK_INLINE __s64 wick_arm64_pair_offset(__u32 word) {
  return (word >> 23 & 3) == 1 ? 0 : 8 * wick_arm64_signed(word, 15, 7);
}

// The constant that an instruction adds to sp.
WICK_INLINE __s64 wick_arm64_sp_step(__u32 word) {
  if ((word & 0xbf8003ff) == 0x910003ff) {
    const __s64 amount = (__s64)(word >> 10 & 0xfff) << (word >> 22 & 1) * 12;
    return word >> 30 & 1 ? -amount : amount;
  }
  // Loads and stores that write their address back: of a pair, of one, and of four vectors.
  if ((word & 0x3a8003e0) == 0x288003e0) {
    return wick_arm64_signed(word, 15, 7) * (4 << (word >> 26 & 1 ? word >> 30 : word >> 31));
  }
  if ((word & 0x3b2007e0) == 0x380007e0) return wick_arm64_signed(word, 12, 9);
  return (word & 0xbfbff3e0) == 0x0c9f23e0 ? 32 << (word >> 30) : 0;
}

// Of one that has no such constant: whether it sets sp from another register, or by one.
WICK_INLINE int wick_arm64_sets_sp(__u32 word) {
  return (word & 0xbf80001f) == 0x9100001f || (word & 0xbfe0001f) == 0x8b20001f ||
         (word & 0xff80001f) == 0x9200001f || (word & 0xbe8003e0) == 0x0c8003e0;
}
