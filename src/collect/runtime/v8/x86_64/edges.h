// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// x86-64: how far interrupted code is with its frame, and the way out of code that has none.
#pragma once

#include "runtime/v8/code.h"
#include "wick/walk.h"

// The stage of interrupted code. At an edge, `closure` is that of the function that it may be.
WICK_INLINE int wick_v8_find_edge(struct wick_env* env, const struct wick_walk* walk,
                                  int is_generated, __u64* closure) {
  struct wick_v8_text text;
  if (!wick_read_heap(env, walk->pc - WICK_V8_BYTES_BEFORE_PC, &text, sizeof text)) {
    return WICK_V8_IN_BODY;
  }
  const int any_stage = wick_v8_stage(&text);
  const int stage = is_generated ? wick_v8_function_stage(&text) : WICK_V8_IN_BODY;
  if (stage == WICK_V8_IN_BODY) return any_stage;
  if (stage != WICK_V8_LEFT) {
    *closure = walk->registers[WICK_V8_REGISTER_FUNCTION];
    return stage;
  }
  // The frame is still there, below the stack pointer.
  __u64 popped[3];
  if (!wick_read(env, walk->sp - sizeof popped, popped, sizeof popped) ||
      popped[2] != walk->fp.value) {
    return any_stage;
  }
  *closure = wick_v8_is_object(popped[1]) ? popped[0] : 0;
  return stage;
}

// From code that has no frame.
WICK_INLINE int wick_v8_return_from(struct wick_env* env, struct wick_walk* walk, int stage) {
  const __u64 slot = walk->sp + (stage == WICK_V8_SAVED_FP ? 8 : 0);
  __u64 pc = 0;
  if (!wick_read(env, slot, &pc, sizeof pc)) return WICK_WALK_UNREADABLE_STACK;
  wick_return_to(walk, pc, slot + sizeof pc);
  return WICK_WALK_MORE;
}

// Whether an interrupted builtin has no frame, and its return address on top of the stack.
// A wick_answer.
WICK_INLINE int wick_v8_is_frameless(struct wick_env* env, const struct wick_walk* walk,
                                     const struct wick_v8_slots* slots, int in_script_frame) {
  (void)slots;
  const __u64 top = wick_read_pointer(env, walk->sp);
  if (top == 0 || top > WICK_V8_ADDRESS_MASK) return WICK_ANSWER_NO;
  if (in_script_frame) return wick_is_generated_code(env, top - 1);
  // The frame may be its own, with an old return address on top. A live one follows a call to here.
  __u64 call = 0;
  if (!wick_read_heap(env, top - sizeof call, &call, sizeof call)) return WICK_ANSWER_NO;
  const __u64 distance = walk->pc - wick_v8_call_target(call, top);
  return distance < WICK_V8_FRAMELESS_BYTES ? WICK_ANSWER_YES : WICK_ANSWER_NO;
}

// Every frame ends with its return address.
WICK_INLINE void wick_v8_settle_caller_sp(struct wick_walk* walk, __u64 marker) {
  (void)walk;
  (void)marker;
}
