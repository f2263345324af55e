// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Steps over the frame of an interpreter's JIT that keeps no frame pointer, as none does on x86-64.
// Such a frame is a few pushed registers, so its return address is the first word that follows an
// indirect call in the interpreter. For frame walkers.
#pragma once

#include "runtime/layout.h"
#include "wick/walk.h"

#define WICK_JIT_FRAME_WORDS 24

// Through a register, or through memory just above one.
WICK_INLINE int wick_follows_indirect_call(struct wick_env* env, __u64 pc) {
  __u32 before = 0;
  wick_read_heap(env, pc - sizeof before, &before, sizeof before);
  return (before >> 16 & 0x38ff) == 0x10ff || (before >> 8 & 0xf8ff) == 0x50ff;
}

// Emits nothing, since the chain has the function. WICK_WALK_NOT_MINE if no caller is found.
WICK_INLINE int wick_leave_jit_frame(struct wick_env* env, struct wick_walk* walk, __u64 base,
                                     struct wick_span callers) {
  if (WICK_ARM64) return WICK_WALK_NOT_MINE;
  for (__u64 i = 0; i < WICK_JIT_FRAME_WORDS; ++i) {
    const __u64 slot = walk->sp + 8 * i;
    const __u64 pc = wick_read_pointer(env, slot);
    if (!wick_within(callers, pc - base) || !wick_follows_indirect_call(env, pc)) continue;
    // An option makes it keep one after all.
    if (wick_load_register(env, &walk->fp) && walk->fp.value == slot - 8)
      wick_note_saved(&walk->fp, slot - 8);
    walk->aux.state = WICK_REGISTER_LOST;
    wick_return_to(walk, pc, slot + 8);
    return WICK_WALK_MORE;
  }
  return WICK_WALK_NOT_MINE;
}
