// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What HotSpot's frames have in common on every processor.
#pragma once

#include "runtime/hotspot/code_cache.h"

#define WICK_HOTSPOT_STUB_SLOTS 24
#define WICK_HOTSPOT_MAX_ARGUMENT_BYTES 4096

// In place of a call's target.
#define WICK_HOTSPOT_INDIRECT_CALL 1

// How compiled code returns to its caller.
struct wick_hotspot_exit {
  __u64 slot;    // of the return address, just below the caller's sp
  __u64 pc;      // the return address, if it is not there but in a register
  int saved_fp;  // in the word below the slot
  int has_left;  // the epilogue has begun
};

// Returns through the address in `slot`, below which the frame may have saved the frame pointer.
WICK_INLINE int wick_hotspot_return(struct wick_walk* walk, __u64 pc, __u64 slot, int saved_fp) {
  if (saved_fp) wick_note_saved(&walk->fp, slot - 8);
  wick_return_to(walk, pc, slot + 8);
  return WICK_WALK_MORE;
}

// Whether it would return to a frame that is found by its stack pointer.
WICK_INLINE int wick_hotspot_is_compiled(const struct wick_hotspot_layout* vm, __u64 pc) {
  return wick_hotspot_holds(&vm->code_cache, pc) && !wick_hotspot_holds(&vm->interpreter, pc);
}

// The caller's sp, where the interpreter's convention puts it in a register. Else zero.
WICK_INLINE __u64 wick_hotspot_sp_in(const struct wick_walk* walk, __u32 number) {
  const __u64 sp = walk->registers[number % WICK_REGISTER_COUNT];
  return walk->interrupted && sp - walk->sp <= WICK_HOTSPOT_MAX_ARGUMENT_BYTES ? sp : 0;
}

// Such a frame has its caller's sp just below its frame pointer.
WICK_INLINE int wick_hotspot_is_interpreted_frame(struct wick_env* env, __u64 fp) {
  return wick_read_pointer(env, fp - 8) - fp <= WICK_HOTSPOT_MAX_ARGUMENT_BYTES;
}
