// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Leaves HotSpot's stubs and adapters on x86-64. Most declare no frame, and stacks are littered
// with old return addresses, so the ways out are tried from the surest to the least sure.
#pragma once

#include "runtime/hotspot/x86_64/code.h"

// The entry that the call returning to `pc` entered this blob by, or zero.
WICK_INLINE __u64 wick_hotspot_entry(struct wick_env* env, const struct wick_walk* walk, __u64 blob,
                                     __u64 pc) {
  const __u64 callee = wick_hotspot_callee(env, pc);
  return callee > blob && callee <= walk->pc ? callee : 0;
}

// Each of these returns nonzero once it has moved to the caller.
WICK_INLINE int wick_hotspot_leave_by_shape(struct wick_env* env, struct wick_walk* walk,
                                            const struct wick_hotspot_layout* vm, __u64 blob) {
  struct wick_hotspot_code code;
  if (!wick_hotspot_read_code(env, walk->pc, &code)) return 0;
  __u64 bytes = wick_hotspot_frame_bytes(env, vm, blob);
  int saved_fp = bytes != 0;
  if (walk->interrupted) {
    const int shape = wick_hotspot_shape_at(&code);
    if (shape == WICK_HOTSPOT_WHOLE) return 0;
    saved_fp = shape == WICK_HOTSPOT_LINKED;
    bytes = saved_fp ? 16 : 8;
  } else if (bytes == 0) {
    bytes = wick_hotspot_saved_state_bytes(&code);
    if (bytes == 0) return 0;
    bytes += 16;  // the stack was aligned first
  }
  const __u64 slot = walk->sp + bytes - 8;
  const __u64 pc = wick_read_pointer(env, slot);
  if (!wick_hotspot_holds(&vm->code_cache, pc)) return 0;
  wick_hotspot_return(walk, pc, slot, saved_fp);
  return 1;
}

// Java code leaves the frame pointer alone, so it may well belong to a frame far above. It is this
// stub's if it leads to a call into this blob, at an entry that saves it.
WICK_INLINE int wick_hotspot_leave_by_own_fp(struct wick_env* env, struct wick_walk* walk,
                                             __u64 blob) {
  const __u64 fp = walk->fp.value;
  if (walk->fp.state != WICK_REGISTER_KNOWN || fp - walk->sp > WICK_MAX_GUESSED_FRAME_BYTES) {
    return 0;
  }
  __u64 pc = wick_read_pointer(env, fp + 8);
  const int is_barrier = pc == WICK_HOTSPOT_BARRIER_COOKIE;
  if (is_barrier) pc = wick_read_pointer(env, fp + 16);
  const __u64 entry = pc != 0 ? wick_hotspot_entry(env, walk, blob, pc) : 0;
  if (entry == 0 || (!is_barrier && !wick_hotspot_saves_fp(env, entry))) return 0;
  wick_note_saved(&walk->fp, fp);
  wick_return_to(walk, pc, fp + (is_barrier ? 24 : 16));
  return 1;
}

// The adapter from compiled code to the interpreter moves the return address.
WICK_INLINE int wick_hotspot_leave_adapter(struct wick_env* env, struct wick_walk* walk,
                                           const struct wick_hotspot_layout* vm) {
  const __u64 pc = walk->registers[WICK_HOTSPOT_RETURN_PC];
  const __u64 sp = wick_hotspot_sp_in(walk, WICK_HOTSPOT_CALLER_SP);
  if (sp == 0 || !wick_hotspot_is_compiled(vm, pc) || !wick_hotspot_callee(env, pc)) return 0;
  wick_return_to(walk, pc, sp);
  return 1;
}

WICK_INLINE int wick_hotspot_leave_by_search(struct wick_env* env, struct wick_walk* walk,
                                             const struct wick_hotspot_layout* vm) {
  __u64 slot = 0;
  __u64 pc = 0;
  __u64 callee = 0;
  for (int i = 0; i < WICK_HOTSPOT_STUB_SLOTS && callee == 0; ++i) {
    slot = walk->sp + 8ULL * i;
    pc = wick_read_pointer(env, slot);
    if (wick_hotspot_holds(&vm->interpreter, pc)) {
      callee = WICK_HOTSPOT_INDIRECT_CALL;
    } else if (wick_hotspot_holds(&vm->code_cache, pc) && wick_hotspot_is_return_slot(slot)) {
      callee = wick_hotspot_callee(env, pc);
    }
  }
  if (callee == 0) return 0;
  const int saved_fp = slot != walk->sp && (!walk->interrupted || slot == walk->fp.value + 8 ||
                                            wick_hotspot_saves_fp(env, callee));
  wick_hotspot_return(walk, pc, slot, saved_fp);
  return 1;
}

// For large frames, and for calls from native code. Never with an interpreted frame's pointer.
WICK_INLINE int wick_hotspot_leave_by_any_fp(struct wick_env* env, struct wick_walk* walk) {
  if (wick_hotspot_is_interpreted_frame(env, walk->fp.value)) return 0;
  return wick_follow_frame_pointer(env, walk) == WICK_WALK_MORE;
}

// A frame pointer that leads into the JVM is either this stub's or, with Java frames in between,
// the call stub's, which is further away.
WICK_INLINE int wick_hotspot_leave_for_jvm(struct wick_env* env, struct wick_walk* walk,
                                           const struct wick_hotspot_layout* vm) {
  const __u64 start = vm->call_stub_return - WICK_HOTSPOT_CALL_STUB_REACH;
  const int is_own = walk->fp.value - walk->sp < WICK_HOTSPOT_CALL_STUB_FRAME_BYTES ||
                     walk->pc - start < 2ULL * WICK_HOTSPOT_CALL_STUB_REACH;
  return is_own && wick_hotspot_holds(&vm->libjvm, wick_read_pointer(env, walk->fp.value + 8)) &&
         wick_follow_frame_pointer(env, walk) == WICK_WALK_MORE;
}

// With no frame, and called from native code, as JNI's field accessors are.
WICK_INLINE int wick_hotspot_leave_for_native(struct wick_env* env, struct wick_walk* walk,
                                              const struct wick_hotspot_layout* vm) {
  if (!walk->interrupted || !wick_hotspot_is_return_slot(walk->sp)) return 0;
  const __u64 pc = wick_read_pointer(env, walk->sp);
  if (wick_hotspot_holds(&vm->code_cache, pc) ||
      (!wick_hotspot_holds(&vm->libjvm, pc) && !wick_hotspot_callee(env, pc))) {
    return 0;
  }
  wick_hotspot_return(walk, pc, walk->sp, 0);
  return 1;
}

WICK_INLINE int wick_hotspot_leave_stub(struct wick_env* env, struct wick_walk* walk,
                                        const struct wick_hotspot_layout* vm, __u64 blob) {
  wick_load_register(env, &walk->fp);
  return wick_hotspot_leave_by_shape(env, walk, vm, blob) ||
         wick_hotspot_leave_by_own_fp(env, walk, blob) ||
         wick_hotspot_leave_for_jvm(env, walk, vm) || wick_hotspot_leave_adapter(env, walk, vm) ||
         wick_hotspot_leave_for_native(env, walk, vm) ||
         wick_hotspot_leave_by_search(env, walk, vm) || wick_hotspot_leave_by_any_fp(env, walk);
}
