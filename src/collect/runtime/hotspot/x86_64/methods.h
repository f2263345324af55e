// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The frames of Java methods on x86-64, while they are being built or removed.
#pragma once

#include "runtime/hotspot/x86_64/code.h"

// The frame that an interrupted method entry has yet to link.
WICK_INLINE void wick_hotspot_foresee_frame(struct wick_env* env, const struct wick_walk* walk,
                                            const struct wick_hotspot_layout* vm,
                                            struct wick_hotspot_interpreted_frame* frame) {
  frame->caller_sp = walk->registers[WICK_HOTSPOT_CALLER_SP];
  frame->caller_pc = wick_read_pointer(env, walk->sp);
  if (!wick_hotspot_holds(&vm->code_cache, frame->caller_pc)) {
    frame->caller_pc = walk->registers[WICK_HOTSPOT_RETURN_PC];
  }
}

// An interrupted entry links its frame before it pushes the rest.
WICK_INLINE void wick_hotspot_complete_frame(const struct wick_walk* walk,
                                             const struct wick_hotspot_layout* vm,
                                             struct wick_hotspot_interpreted_frame* frame) {
  const __u64 whole = vm->is_jdk_8 ? WICK_HOTSPOT_SHORT_FRAME_BYTES : WICK_HOTSPOT_BYTES_BELOW_FP;
  if (walk->fp.value - walk->sp >= whole) return;
  frame->method = walk->registers[WICK_HOTSPOT_METHOD];
  frame->bytecode = 0;
  if (walk->fp.value == walk->sp) frame->caller_sp = walk->registers[WICK_HOTSPOT_CALLER_SP];
}

// Between the removal of a frame and the jump to compiled code, the frame pointer is no guide.
WICK_INLINE int wick_hotspot_leave_removed_frame(struct wick_env* env, struct wick_walk* walk,
                                                 const struct wick_hotspot_layout* vm,
                                                 int after_java) {
  (void)after_java;
  const __u64 sp = wick_hotspot_sp_in(walk, WICK_HOTSPOT_EXIT_SP);
  if (sp == 0) return 0;
  __u64 pc = walk->registers[WICK_HOTSPOT_EXIT_PC];
  if (!wick_hotspot_is_compiled(vm, pc)) pc = wick_read_pointer(env, walk->sp);
  if (!wick_hotspot_is_compiled(vm, pc)) return 0;
  wick_return_to(walk, pc, sp);
  return 1;
}

WICK_INLINE struct wick_hotspot_exit wick_hotspot_find_exit(struct wick_env* env,
                                                            const struct wick_walk* walk,
                                                            const struct wick_hotspot_layout* vm,
                                                            __u64 blob, int after_java) {
  struct wick_hotspot_exit exit = {0, 0, 0, 0};
  __u64 bytes = wick_hotspot_frame_bytes(env, vm, blob);
  int shape = bytes == 0 ? WICK_HOTSPOT_BARE : WICK_HOTSPOT_WHOLE;
  struct wick_hotspot_code code;
  if (!after_java && bytes != 0 && wick_hotspot_read_code(env, walk->pc, &code)) {
    if (walk->interrupted) {
      shape = wick_hotspot_shape_at(&code);
      if (walk->pc >= wick_hotspot_body(env, vm, blob)) {
        exit.has_left = shape != WICK_HOTSPOT_WHOLE;
      } else if (shape == WICK_HOTSPOT_WHOLE) {
        shape = wick_hotspot_shape_in_prologue(env, walk->pc, code.at);
      }
    }
    bytes += wick_hotspot_pushed_bytes(code.at);
  }
  if (shape == WICK_HOTSPOT_BARE) bytes = 8;
  if (shape == WICK_HOTSPOT_LINKED) bytes = 16;
  exit.slot = walk->sp + bytes - 8;
  if (bytes > 8 && !wick_hotspot_is_return_slot(exit.slot)) exit.slot += 8;
  exit.saved_fp = shape == WICK_HOTSPOT_LINKED || shape == WICK_HOTSPOT_WHOLE;
  return exit;
}

// Once the call stub has been left.
WICK_INLINE void wick_hotspot_restore_native_registers(struct wick_walk* walk) {
  wick_note_saved(&walk->aux, walk->sp - WICK_FRAME_RECORD_BYTES - WICK_HOTSPOT_CALL_STUB_AUX);
}
