// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The frames of Java methods on arm64, which VMStructs does not describe.
#pragma once

#include "runtime/hotspot/arm64/link.h"

// What the interpreter keeps in registers.
#define WICK_HOTSPOT_METHOD 12
#define WICK_HOTSPOT_BYTECODE 22
#define WICK_HOTSPOT_EXIT_SP 20       // its expression stack's, until the way out
#define WICK_HOTSPOT_EARLY_EXIT_SP 9  // which newer JDKs copy from here after the frame is gone

#define WICK_HOTSPOT_ALIGN_EXIT_SP 0x927cee9fU  // and sp, x20, #-16
#define WICK_HOTSPOT_TAKE_EXIT_SP 0x9100029fU   // mov sp, x20

// Around an interpreted frame's frame pointer, which points to `caller_fp`.
struct wick_hotspot_interpreted_frame {
  __u64 bytecode;
  __u64 locals, pool_cache, mirror, extended_sp, profile;
  __u64 method;
  __u64 last_sp;
  __u64 caller_sp;
  __u64 caller_fp;
  __u64 caller_pc;
};
#define WICK_HOTSPOT_BYTES_BELOW_FP 72

// The frame that an interrupted method entry has yet to link.
WICK_INLINE void wick_hotspot_foresee_frame(struct wick_env* env, const struct wick_walk* walk,
                                            const struct wick_hotspot_layout* vm,
                                            struct wick_hotspot_interpreted_frame* frame) {
  frame->caller_sp = wick_hotspot_sp_in(walk, vm->caller_sp_register);
  frame->caller_pc = wick_hotspot_link_register(walk);
  // Reference.get runs its barrier in a small frame of its own.
  const struct wick_hotspot_landmark at = wick_hotspot_look_behind(env, walk);
  if (at.word == WICK_ARM64_PUSH_RECORD) {
    frame->caller_fp = wick_read_pointer(env, at.sp - WICK_FRAME_RECORD_BYTES);
  }
}

// An interrupted entry links its frame a few instructions before it stores the caller's sp.
WICK_INLINE void wick_hotspot_complete_frame(const struct wick_walk* walk,
                                             const struct wick_hotspot_layout* vm,
                                             struct wick_hotspot_interpreted_frame* frame) {
  const __u64 offset = walk->pc - vm->interpreter.begin;
  for (int i = 0; i < WICK_HOTSPOT_FRAMED_ENTRIES; ++i) {  // NOLINT(modernize-loop-convert): also C
    if (offset - vm->framed[i].begin >= vm->unfilled_bytes) continue;
    frame->caller_sp = wick_hotspot_sp_in(walk, vm->caller_sp_register);
  }
}

WICK_INLINE int wick_hotspot_takes_exit_sp(__u32 word) {
  return word == WICK_HOTSPOT_ALIGN_EXIT_SP || word == WICK_HOTSPOT_TAKE_EXIT_SP;
}

// While the JVM finds an exception's handler in the caller, the two are on top of the stack.
WICK_INLINE int wick_hotspot_pairs_exception(__u32 word) {
  return wick_arm64_pairs_link(word) && word % 32 == 0;
}

// Between the removal of a frame and the jump to compiled code, the frame pointer is no guide.
WICK_INLINE int wick_hotspot_leave_removed_frame(struct wick_env* env, struct wick_walk* walk,
                                                 const struct wick_hotspot_layout* vm,
                                                 int after_java) {
  if (after_java) return 0;
  struct wick_hotspot_link link = wick_hotspot_find_link(env, walk, vm->interpreter);
  if (link.behind == WICK_ARM64_POP_RECORD) {
    // A collector's barrier pops such a pair too, so the caller's sp must be about to follow.
    __u64 highest = 0;
    const __u32 next = wick_hotspot_look_ahead(env, walk, vm->interpreter, &highest).word;
    if (!wick_hotspot_takes_exit_sp(next)) return 0;
    link.sp = wick_hotspot_sp_in(walk, WICK_HOTSPOT_EXIT_SP);
    if (link.sp == 0) link.sp = wick_hotspot_sp_in(walk, WICK_HOTSPOT_EARLY_EXIT_SP);
  } else if (wick_hotspot_takes_exit_sp(link.behind)) {
    link.pc = wick_hotspot_link_register(walk);
    link.sp = walk->sp;
  } else if (!wick_hotspot_pairs_exception(link.ahead != 0 ? link.ahead : link.behind)) {
    return 0;
  }
  if (link.sp == 0 || !wick_hotspot_is_compiled(vm, link.pc)) return 0;
  wick_return_to(walk, link.pc, link.sp);
  return 1;
}

WICK_INLINE struct wick_hotspot_exit wick_hotspot_find_exit(struct wick_env* env,
                                                            const struct wick_walk* walk,
                                                            const struct wick_hotspot_layout* vm,
                                                            __u64 blob, int after_java) {
  const __u64 bytes = wick_hotspot_frame_bytes(env, vm, blob);
  struct wick_hotspot_exit exit = {walk->sp + bytes - 8, 0, 1, 0};
  if (after_java) return exit;
  const int is_in_body = walk->pc >= wick_hotspot_body(env, vm, blob);
  const struct wick_hotspot_link link =
      wick_hotspot_find_link(env, walk, wick_hotspot_blob_range(env, vm, blob));
  if (link.pc != 0) {
    exit.slot = link.sp - 8;
    exit.pc = link.pc;
    exit.saved_fp = link.fp_slot != 0;
    exit.has_left = is_in_body && link.fp_slot == 0;
  } else if (walk->interrupted &&
             (bytes == 0 || (!is_in_body && !wick_arm64_is_call(link.behind)))) {
    exit.slot = walk->sp - 8;
    exit.pc = wick_hotspot_link_register(walk);
    exit.saved_fp = 0;
  } else {
    exit.slot = link.sp + bytes - 8;
  }
  return exit;
}

// The call stub saves no register that the native walk follows but the frame pointer.
WICK_INLINE void wick_hotspot_restore_native_registers(struct wick_walk* walk) {
  (void)walk;
}
