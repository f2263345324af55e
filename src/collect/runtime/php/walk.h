// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// PHP's walkers. Without opcache a function is freed when its request ends, so its texts are sent.
#pragma once

#include "runtime/jit_frame.h"
#include "runtime/php/layout.h"
#include "runtime/thread_state.h"

// These have not moved since PHP 7.0.
struct wick_php_frame {  // zend_execute_data
  __u64 instruction;
  __u64 unused[2];
  __u64 function;
  __u64 object;
  __u32 flags;
  __u32 arguments;
  __u64 previous;
};
struct wick_php_function {  // zend_function
  __u8 type;
  __u64 name;
  __u64 scope;
};
#define WICK_PHP_CLASS_NAME 8
#define WICK_PHP_STRING_TEXT 24
#define WICK_PHP_INSTRUCTION_LINE 24
#define WICK_PHP_INTERNAL_FUNCTION 1
#define WICK_PHP_IS_OBJECT 8
#define WICK_PHP_CALL_TOP (1 << 17)

// Where GCC keeps the frame and its instruction, which it saves only before a call.
#define WICK_PHP_FRAME_REGISTER (WICK_ARM64 ? 27 : 14)
#define WICK_PHP_INSTRUCTION_REGISTER (WICK_ARM64 ? 28 : 15)

// The words of walk->runtime_state in a chain walk.
enum {
  WICK_PHP_NEXT_FRAME,
  WICK_PHP_GENERATOR,    // the next of those that delegate with `yield from`
  WICK_PHP_PLACEHOLDER,  // the frame that stands for them
  WICK_PHP_SLOTS_TRIED,
};

WICK_INLINE int wick_php_step(struct wick_env* env, struct wick_walk* walk,
                              const struct wick_runtime* runtime, const struct wick_code* code) {
  const struct wick_php_layout* layout = (const struct wick_php_layout*)runtime->layout;
  if (code->is_shared) {
    if (layout->dispatch == 0) return wick_leave_jit_frame(env, walk, runtime->base, layout->loop);
    // The JIT's code is jumped to, and so runs in the loop's own frame. On arm64 it lowers the
    // stack pointer, which the frame pointer makes up for.
    walk->pc = runtime->base + layout->dispatch;
    walk->pc_is_return = 0;
    walk->guessed = WICK_ARM64;
    return WICK_WALK_MORE;
  }
  const __u64 offset = wick_walk_address(walk) - runtime->base;
  if (wick_within(layout->loop, offset) || wick_within(layout->cold_loop, offset)) {
    walk->runtime_state[0] = 1;
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_LOOP, 0));
  }
  return WICK_WALK_NOT_MINE;
}

// A tsrm_tls_entry: a table, its size and the thread.
WICK_INLINE int wick_php_is_thread(struct wick_env* env, const struct wick_walk* walk,
                                   __attribute__((unused)) const void* layout, __u64 state) {
  __u64 words[3];
  return wick_read(env, state, words, sizeof words) && (__u32)words[1] - 1 < 1024 &&
         state != words[2] && wick_is_own_pthread(walk, words[2]);
}

WICK_INLINE int wick_php_begin(struct wick_env* env, struct wick_walk* walk,
                               const struct wick_php_layout* layout, __u64 base) {
  __u64* state = walk->runtime_state;
  __u64 globals = base + layout->globals;
  if (layout->is_threaded) {
    __u64 thread = 0;
    const int status = wick_find_thread_state(env, walk, layout, wick_php_is_thread,
                                              &state[WICK_PHP_SLOTS_TRIED], &thread);
    if (thread == 0) return status;
    globals = thread + wick_read_pointer(env, globals);
  }
  state[WICK_PHP_NEXT_FRAME] = wick_read_pointer(env, globals + layout->globals_frame);
  return state[WICK_PHP_NEXT_FRAME] != 0 ? WICK_WALK_MORE : WICK_WALK_ROOT;
}

// 0 unless it lies within `lines`, since a new frame still has the instruction of an earlier one.
WICK_INLINE __u32 wick_php_line(struct wick_env* env, __u64 instruction, __u64 lines) {
  __u32 line = 0;
  wick_read(env, instruction + WICK_PHP_INSTRUCTION_LINE, &line, sizeof line);
  return line >= (__u32)lines && line <= lines >> 32 ? line : 0;
}

WICK_INLINE __u64 wick_php_text(struct wick_env* env, __u64 string) {
  return string != 0 ? wick_text(env, string + WICK_PHP_STRING_TEXT) : 0;
}

// A frame of no function stands for the generators that the running one was reached through. It
// lies within the outermost, and each leads to the next.
WICK_INLINE __u64 wick_php_next_generator(struct wick_env* env, __u64* state) {
  const __u64 generator = state[WICK_PHP_GENERATOR];
  const __u64 outermost = wick_read_pointer(env, state[WICK_PHP_PLACEHOLDER] + 32);
  const __u64 parent = state[WICK_PHP_PLACEHOLDER] - outermost == 200 ? 160 : 152;  // in 7.4
  state[WICK_PHP_GENERATOR] = wick_read_pointer(env, generator + parent);
  return state[WICK_PHP_GENERATOR] != 0 ? wick_read_pointer(env, generator + parent - 96) : 0;
}

WICK_INLINE int wick_php_chain_step(struct wick_env* env, struct wick_walk* walk,
                                    const struct wick_runtime* runtime) {
  const struct wick_php_layout* layout = (const struct wick_php_layout*)runtime->layout;
  __u64* state = walk->runtime_state;
  __u64 address = state[WICK_PHP_NEXT_FRAME];
  __u64 word = WICK_CHAIN_FRAME;
  const int is_delegating = state[WICK_PHP_GENERATOR] != 0;
  if (is_delegating) {
    if (state[WICK_PHP_PLACEHOLDER] - state[WICK_PHP_GENERATOR] > 200) word = WICK_CHAIN_CALLEE;
    address = wick_php_next_generator(env, state);
    if (address == 0) return state[WICK_PHP_NEXT_FRAME] != 0 ? WICK_WALK_MORE : WICK_WALK_ROOT;
  } else if (address == 0) {
    return wick_php_begin(env, walk, layout, runtime->base);
  }

  struct wick_php_frame frame;
  wick_expect_frames(env, address, sizeof frame);
  if (!wick_read(env, address, &frame, sizeof frame) || frame.previous == address)
    return WICK_WALK_BAD_RUNTIME_FRAME;
  if (!is_delegating) state[WICK_PHP_NEXT_FRAME] = frame.previous;
  if (frame.function == 0 && (__u8)frame.flags == WICK_PHP_IS_OBJECT) {
    state[WICK_PHP_GENERATOR] = frame.object;
    state[WICK_PHP_PLACEHOLDER] = address;
    return WICK_WALK_MORE;
  }
  const int status = frame.previous != 0 || is_delegating ? WICK_WALK_MORE : WICK_WALK_ROOT;
  if (frame.function == 0) return status;

  struct wick_php_function function;
  wick_expect_object(env, frame.function, layout->function_file + 16);
  if (!wick_read(env, frame.function, &function, sizeof function))
    return WICK_WALK_BAD_RUNTIME_FRAME;
  const int is_internal = function.type == WICK_PHP_INTERNAL_FUNCTION;
  // A fiber's first frame leads to whoever resumed it, on another stack.
  if (is_internal && function.name == 0) return frame.arguments == 0 ? WICK_WALK_ROOT : status;

  __u64 file = 0;
  __u64 lines = 0;
  __u32 line = 0;
  if (!is_internal) {
    file = wick_read_pointer(env, frame.function + layout->function_file);
    lines = wick_read_pointer(env, frame.function + layout->function_file + 8);
    if (walk->registers[WICK_PHP_FRAME_REGISTER] == address)
      line = wick_php_line(env, walk->registers[WICK_PHP_INSTRUCTION_REGISTER], lines);
    if (line == 0) line = wick_php_line(env, frame.instruction, lines);
    if (line == 0) line = lines;
  }
  const __u64 scope =
      function.scope != 0 ? wick_read_pointer(env, function.scope + WICK_PHP_CLASS_NAME) : 0;
  wick_emit(env, wick_text_frame(word, 0, lines, line));
  wick_emit(env, wick_php_text(env, function.name));
  wick_emit(env, wick_php_text(env, scope));
  wick_emit(env, wick_php_text(env, file));
  if (!is_internal && !is_delegating && (frame.flags & WICK_PHP_CALL_TOP))
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, 0));
  return status;
}
