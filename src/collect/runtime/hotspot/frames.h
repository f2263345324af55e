// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What HotSpot's frames have in common on every processor.
#pragma once

#include "runtime/hotspot/code_cache.h"

#define WICK_HOTSPOT_STUB_SLOTS 24
#define WICK_HOTSPOT_MAX_ARGUMENT_BYTES 4096

// What the interpreter of JDK 8 keeps below the frame pointer, down to its bytecode pointer.
#define WICK_HOTSPOT_SHORT_FRAME_BYTES 56

// In place of a call's target.
#define WICK_HOTSPOT_INDIRECT_CALL 1

// The words of walk->runtime_state. The last three are for frames on the heap.
enum { WICK_HOTSPOT_FLAGS, WICK_HOTSPOT_CHUNK, WICK_HOTSPOT_CHUNK_SP, WICK_HOTSPOT_CHUNK_OWN_SP };
#define WICK_HOTSPOT_AFTER_JAVA 1ULL  // the last frame was a Java method's
#define WICK_HOTSPOT_YIELDING 2ULL    // frames may be on the stack and on the heap at once

// How compiled code returns to its caller.
struct wick_hotspot_exit {
  __u64 slot;    // of the return address, just below the caller's sp
  __u64 pc;      // the return address, if it is not there but in a register
  int saved_fp;  // in the word below the slot
  int has_left;  // the epilogue has begun
};

// `place` is the part of the payload that differs within one method.
WICK_INLINE void wick_hotspot_emit(struct wick_env* env, const struct wick_hotspot_layout* vm,
                                   __u64 kind, __u64 address, __u64 guard, __u64 place) {
  wick_emit(env, wick_runtime_frame(1, kind << WICK_HOTSPOT_KIND_SHIFT | place | guard));
  wick_emit(env, address);
  wick_mention(env, address * 0x9e3779b97f4a7c15ULL + guard + (vm->mentions_sites ? place : 0));
}

// Either of the two may point into the method's bytecode, and the first is the fresher.
WICK_INLINE void wick_hotspot_emit_method(struct wick_env* env,
                                          const struct wick_hotspot_layout* vm, __u64 method,
                                          __u64 in_register, __u64 in_frame) {
  const __u64 const_method = wick_hotspot_field(env, method + vm->method_const, 8);
  const __u64 guard = wick_hotspot_read_guard(env, vm, const_method);
  const __u64 size = wick_hotspot_field(env, const_method + vm->const_method_code_size, 2);
  const __u64 first = const_method + vm->const_method_bytes;
  __u64 bci = in_register - first < size ? in_register - first : in_frame - first;
  // A native method has no bytecode, and one that is being entered is at its start.
  if (size == 0) {
    bci = WICK_HOTSPOT_NO_BCI;
  } else if (in_frame == 0) {
    bci = 0;
  }
  const int is_sound = guard != 0 && (size == 0 || bci < size);
  wick_hotspot_emit(env, vm, is_sound ? WICK_HOTSPOT_INTERPRETED : WICK_HOTSPOT_UNKNOWN, method,
                    guard, (bci & WICK_HOTSPOT_NO_BCI) << WICK_HOTSPOT_BCI_SHIFT);
}

// A deoptimised frame returns to a handler among the nmethod's stubs, and keeps its real pc.
// `sp` is 0 for a frame that has made no call.
WICK_INLINE __u64 wick_hotspot_original_offset(struct wick_env* env,
                                               const struct wick_hotspot_layout* vm, __u64 blob,
                                               __u64 pc, __u64 sp) {
  const __u64 stubs = wick_hotspot_field(env, blob + vm->nmethod_stubs, 4);
  if (pc - blob < stubs) return pc - blob;
  if (sp == 0) return 0;
  const __u64 slot = sp + wick_hotspot_field(env, blob + vm->nmethod_original_pc, 4);
  const __u64 offset = wick_read_pointer(env, slot) - blob;
  return offset <= stubs ? offset : 0;
}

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
