// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Walks V8's generated code and builtins. Their frames are linked by the frame pointer, so only an
// interrupted one needs care: it may have no frame of its own.
#pragma once

#include "runtime/v8/layout.h"
#include "wick/walk.h"

#if WICK_ARM64
#include "runtime/v8/arm64/edges.h"
#else
#include "runtime/v8/x86_64/edges.h"
#endif

// About the size of a SharedFunctionInfo.
#define WICK_V8_SHARED_BYTES 72

// A JavaScript function as of the sample. The collector may move it before the agent looks.
struct wick_v8_function {
  __u64 shared;  // 0 if it could not be read
  __u32 check;
  __u32 is_builtin;
};

WICK_INLINE int wick_v8_field(struct wick_env* env, __u64 object, __u32 field, void* into,
                              __u32 size) {
  return wick_v8_is_object(object) && wick_read_heap(env, object - 1 + field, into, size);
}

WICK_INLINE int wick_v8_is_generated(const struct wick_code* code) {
  return code->frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS;
}

// By offset, since V8 maps this part of its file a second time, next to the generated code.
WICK_INLINE int wick_v8_is_builtin(const struct wick_v8_layout* v8, const struct wick_code* code) {
  const __u64 offset = code->frame & WICK_FRAME_OFFSET_MASK;
  return code->in_runtime && offset >= v8->builtins_start && offset < v8->builtins_end;
}

WICK_INLINE struct wick_v8_function wick_v8_identify(struct wick_env* env,
                                                     const struct wick_v8_layout* v8,
                                                     __u64 closure) {
  struct wick_v8_function function = {0, 0, 0};
  __u64 shared = 0;
  __s32 literal_id = 0;
  __u32 serial = 0;
  if (!wick_v8_field(env, closure, v8->function_shared, &shared, sizeof shared)) return function;
  if (wick_v8_is_object(shared)) wick_expect_object(env, shared - 1, WICK_V8_SHARED_BYTES);
  if (!wick_v8_field(env, shared, v8->shared_literal_id, &literal_id, sizeof literal_id)) {
    return function;
  }
  function.is_builtin = literal_id == -1;
  if (function.is_builtin) return function;

  __u64 owner = shared;
  __u32 field = v8->shared_unique_id;
  if (field == 0) {
    if (!wick_v8_field(env, shared, v8->shared_script, &owner, sizeof owner)) return function;
    field = v8->script_id;
  }
  if (!wick_v8_field(env, owner, field, &serial, sizeof serial)) return function;
  function.shared = shared;
  function.check = wick_v8_check(literal_id, serial);
  return function;
}

WICK_INLINE void wick_v8_emit(struct wick_env* env, const struct wick_walk* walk,
                              struct wick_v8_function function, __u64 flags, __u32 detail,
                              __u64 place) {
  if (function.shared == 0) {
    wick_emit(env, wick_runtime_frame(0, WICK_V8_UNREADABLE));
    return;
  }
  // By then, another closure may be where this frame's was.
  if (walk->is_late) flags |= WICK_V8_UNCONFIRMED;
  wick_emit(env, wick_runtime_frame(WICK_V8_FRAME_WORDS - 1, function.shared | flags));
  wick_emit(env, (__u64)function.check << 32 | detail);
  wick_emit(env, place);
  // Pieces of code are told apart roughly, so that one piece does not wake the agent many times.
  const __u64 piece = flags & WICK_V8_NO_PC ? 0 : (place & WICK_V8_ADDRESS_MASK) >> 10;
  wick_mention(env, function.shared + ((__u64)function.check << 32) + piece * 0x9e3779b97f4a7c15);
}

WICK_INLINE void wick_v8_emit_at_pc(struct wick_env* env, const struct wick_walk* walk,
                                    struct wick_v8_function function, __u64 flags,
                                    __u64 bytecode_offset) {
  const __u64 address = wick_walk_address(walk);
  __u32 text = 0;
  if (!wick_read_heap(env, address, &text, sizeof text)) text = 0;
  if (bytecode_offset >> (64 - WICK_V8_ADDRESS_BITS) != 0) bytecode_offset = 0;
  wick_v8_emit(env, walk, function, flags, text, bytecode_offset << WICK_V8_ADDRESS_BITS | address);
}

// For code that is no JavaScript function's. `slots` may be its caller's.
WICK_INLINE void wick_v8_emit_other(struct wick_env* env, const struct wick_walk* walk,
                                    const struct wick_v8_layout* v8, const struct wick_code* code,
                                    const struct wick_v8_slots* slots) {
  if (!wick_v8_is_generated(code)) {
    wick_emit(env, code->frame);
  } else if (slots->context_or_type == (__u64)v8->regexp_frame_type << 1) {
    wick_emit(env, wick_runtime_frame(0, WICK_V8_REGEXP));
  } else {
    const int is_wasm = slots->context_or_type == (__u64)v8->wasm_frame_type << 1;
    wick_emit(env, wick_runtime_frame(WICK_V8_OTHER_CODE_WORDS - 1, wick_walk_address(walk)));
    wick_emit(env, is_wasm ? slots->function : walk->registers[WICK_V8_REGISTER_WASM_INSTANCE]);
    wick_mention(env, wick_walk_address(walk) >> 10);
  }
}

// Where the interpreter is, as it counts, or 0 if this is not its frame.
WICK_INLINE __u32 wick_v8_bytecode_offset(struct wick_env* env, const struct wick_walk* walk,
                                          const struct wick_v8_layout* v8,
                                          const struct wick_v8_slots* slots) {
  __u64 map_and_length[2];
  __u16 type = 0;
  if (walk->fp.value - walk->sp < WICK_V8_SLOT(bytecode_offset) ||
      (__u32)slots->bytecode_offset != 0 ||
      !wick_v8_field(env, slots->bytecode, 0, map_and_length, sizeof map_and_length) ||
      !wick_v8_field(env, map_and_length[0], v8->map_type, &type, sizeof type) ||
      type != v8->bytecode_type) {
    return 0;
  }
  // A handler saves the offset only before it makes a call.
  const __u64 live = walk->registers[WICK_V8_REGISTER_BYTECODE_OFFSET];
  const int is_live = (walk->interrupted || wick_callees_saved_nothing(walk)) &&
                      walk->registers[WICK_V8_REGISTER_BYTECODE] == slots->bytecode &&
                      live - (v8->bytecode_start - 1) < map_and_length[1] >> 32;
  return is_live ? live : slots->bytecode_offset >> 32;
}

// Code that is entering or leaving its frame, or WICK_WALK_NOT_MINE.
WICK_INLINE int wick_v8_step_at_edge(struct wick_env* env, struct wick_walk* walk,
                                     const struct wick_v8_layout* v8,
                                     const struct wick_code* code) {
  __u64 closure = 0;
  const int stage = wick_v8_find_edge(env, walk, wick_v8_is_generated(code), &closure);
  if (stage == WICK_V8_IN_BODY) return WICK_WALK_NOT_MINE;
  if (closure != 0) {
    wick_v8_emit_at_pc(env, walk, wick_v8_identify(env, v8, closure), WICK_V8_UNCONFIRMED, 0);
  } else if (stage != WICK_V8_RETURNING || !wick_v8_is_generated(code)) {
    wick_emit(env, code->frame);
  }
  if (stage == WICK_V8_FILLING) return wick_follow_frame_pointer(env, walk);
  return wick_v8_return_from(env, walk, stage);
}

// Code that is taken to be in the frame at the frame pointer.
WICK_INLINE int wick_v8_step_in_frame(struct wick_env* env, struct wick_walk* walk,
                                      const struct wick_v8_layout* v8,
                                      const struct wick_code* code) {
  const __u64 native = code->frame;
  const int is_generated = wick_v8_is_generated(code);
  const __u64 fp = walk->fp.value;
  const __u64 size = fp - walk->sp;
  struct wick_v8_slots slots;
  if (fp % 8 != 0 || size > WICK_MAX_GUESSED_FRAME_BYTES) {
    wick_emit(env, native);
    return WICK_WALK_BAD_RUNTIME_FRAME;
  }
  if (!wick_read(env, fp - WICK_V8_SLOT(bytecode_offset), &slots, sizeof slots)) {
    wick_emit(env, native);
    return WICK_WALK_UNREADABLE_STACK;
  }
  // A regular expression of V8 10 has a string and an index there.
  const int has_function = size >= WICK_V8_SLOT(function) && slots.function >> 24 != 0 &&
                           wick_v8_is_object(slots.context_or_type) &&
                           wick_v8_is_object(slots.function);
  // Baseline code may link its frame, and call a builtin to fill it.
  const int is_unfilled = is_generated && size == 0 && wick_callees_saved_nothing(walk);
  if (is_unfilled) slots.function = walk->registers[WICK_V8_REGISTER_FUNCTION];
  struct wick_v8_function function = {0, 0, 1};
  if (has_function || is_unfilled) function = wick_v8_identify(env, v8, slots.function);
  int is_frameless = WICK_ANSWER_NO;
  if (walk->interrupted && !is_generated) {
    is_frameless = wick_v8_is_frameless(env, walk, &slots, !function.is_builtin);
    if (is_frameless == WICK_ANSWER_PENDING) return WICK_WALK_ASK_AGAIN;
  }
  const __u32 offset = function.is_builtin ? 0 : wick_v8_bytecode_offset(env, walk, v8, &slots);
  if (is_frameless == WICK_ANSWER_YES) {
    wick_emit(env, native);
    // The caller may be a copy of the interpreter, whose registers only this step has.
    walk->runtime_state[0] = fp;
    walk->runtime_state[1] = offset;
    return wick_v8_return_from(env, walk, WICK_V8_ENTERING);
  }
  if (function.is_builtin) {
    wick_v8_emit_other(env, walk, v8, code, &slots);
  } else if (is_generated) {
    const __u32 latest = walk->runtime_state[0] == fp ? walk->runtime_state[1] : offset;
    wick_v8_emit_at_pc(env, walk, function, is_unfilled ? WICK_V8_UNCONFIRMED : 0, latest);
  } else {
    // A function's frame stands for the interpreter that called out of it.
    if (walk->interrupted || offset == 0) wick_emit(env, native);
    wick_v8_emit(env, walk, function, WICK_V8_NO_PC, offset, slots.bytecode);
  }
  walk->fp.value = slots.caller_fp;
  wick_return_to(walk, wick_unsigned_pc(walk, slots.caller_pc), fp + WICK_FRAME_RECORD_BYTES);
  wick_v8_settle_caller_sp(walk, size != 0 && !is_generated ? slots.context_or_type : 0);
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_v8_step(struct wick_env* env, struct wick_walk* walk,
                             const struct wick_runtime* runtime, const struct wick_code* code) {
  const struct wick_v8_layout* v8 = (const struct wick_v8_layout*)runtime->layout;
  if (!wick_v8_is_generated(code) && !wick_v8_is_builtin(v8, code)) return WICK_WALK_NOT_MINE;
  if (!wick_load_register(env, &walk->fp)) return WICK_WALK_NOT_MINE;
  walk->aux.state = WICK_REGISTER_LOST;
  if (walk->interrupted) {
    const int status = wick_v8_step_at_edge(env, walk, v8, code);
    if (status != WICK_WALK_NOT_MINE) return status;
  }
  return wick_v8_step_in_frame(env, walk, v8, code);
}
