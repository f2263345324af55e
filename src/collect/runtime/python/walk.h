// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// CPython's walkers. Its frames are linked on the heap, so the stack walk only marks the native
// frames that may be running them, and the agent joins the two.
#pragma once

#include "runtime/jit_frame.h"
#include "runtime/python/layout.h"

// No loop that holds an anchor has a smaller native frame.
#define WICK_PYTHON_LEAST_LOOP_BYTES 96

#define WICK_PYTHON_KEYS_TRIED 8

// The words of walk->runtime_state in a chain walk.
enum {
  WICK_PYTHON_INTERPRETER,  // the next one to search; bit 0 is set once the walk has begun
  WICK_PYTHON_NEXT_THREAD,
  WICK_PYTHON_NEXT_FRAME,
  WICK_PYTHON_CFRAME,
};
#define WICK_PYTHON_BEGUN 1ULL
#define WICK_PYTHON_ONE_INTERPRETER 2ULL
#define WICK_PYTHON_FLAGS 7ULL

WICK_INLINE int wick_python_step(struct wick_env* env, struct wick_walk* walk,
                                 const struct wick_runtime* runtime, const struct wick_code* code) {
  const struct wick_python_layout* layout = (const struct wick_python_layout*)runtime->layout;
  const __u64 offset = wick_walk_address(walk) - runtime->base;
  if (layout->jit_is_frameless && code->rule.kind == WICK_RULE_UNKNOWN &&
      code->frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS) {
    const int status = wick_leave_jit_frame(env, walk, runtime->base, layout->text);
    // Its code uses the frame pointer as any other register, having pushed that first.
    if (status == WICK_WALK_MORE) wick_note_saved(&walk->fp, walk->sp - 16);
    return status;
  }
  if (!wick_within(layout->text, offset)) return WICK_WALK_NOT_MINE;
  walk->runtime_state[0] = 1;

  if (wick_within(layout->jit_entry, offset)) {
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_GLUE, 0));
    return WICK_WALK_NOT_MINE;
  }
  const __u64 bytes = wick_native_frame_bytes(env, walk, &code->rule);
  const int in_loop = wick_within(layout->loop, offset) || wick_within(layout->cold_loop, offset);
  if (in_loop ||
      (layout->anchor != WICK_PYTHON_BY_COUNT && bytes >= WICK_PYTHON_LEAST_LOOP_BYTES)) {
    wick_emit(
        env, wick_chain_marker(in_loop ? WICK_CHAIN_LOOP : WICK_CHAIN_MAYBE_LOOP, walk->sp, bytes));
  }
  return WICK_WALK_NOT_MINE;
}

// A shortcut past the list of threads: Python keeps each thread's state under a pthread key, also
// while the GIL is released. This is only a guess at the key and at libc, so the state is checked.
WICK_INLINE __u64 wick_python_guess_thread(struct wick_env* env, const struct wick_walk* walk,
                                           const struct wick_python_layout* layout,
                                           __u64 interpreter) {
  for (int key = 0; key < WICK_PYTHON_KEYS_TRIED; ++key) {
    const __u64 thread =
        wick_read_pointer(env, wick_glibc_thread(walk) + WICK_PTHREAD_KEY_VALUES + 16ULL * key);
    if (thread != 0 &&
        wick_is_own_pthread(walk, wick_read_pointer(env, thread + layout->thread_id)) &&
        wick_read_pointer(env, thread + layout->thread_interpreter) == interpreter) {
      return thread;
    }
  }
  return 0;
}

// Nonzero if the thread state has frames. A state that waits for a new thread has none, and bears
// the id of the thread that made it.
WICK_INLINE int wick_python_enter_thread(struct wick_env* env, struct wick_walk* walk,
                                         const struct wick_python_layout* layout, __u64 thread) {
  __u64* state = walk->runtime_state;
  __u64 frame = wick_read_pointer(env, thread + layout->thread_frame);
  if (layout->has_cframe) {
    state[WICK_PYTHON_CFRAME] = frame;
    frame = wick_read_pointer(env, frame + layout->cframe_frame);
  }
  if (frame == 0) return 0;
  state[WICK_PYTHON_NEXT_FRAME] = frame;
  if (walk->runtime_thread == 0) walk->runtime_thread = thread;
  wick_emit(env, wick_chain_head(0, WICK_CHAIN_THREAD, 0));
  return 1;
}

WICK_INLINE int wick_python_begin(struct wick_env* env, struct wick_walk* walk,
                                  const struct wick_python_layout* layout, __u64 base) {
  __u64* state = walk->runtime_state;
  const __u64 interpreter = wick_read_pointer(env, base + layout->interpreters);
  if (interpreter == 0) return WICK_WALK_ROOT;
  state[WICK_PYTHON_INTERPRETER] = interpreter | WICK_PYTHON_BEGUN;
  // With subinterpreters, a thread may be in several at once.
  if (wick_read_pointer(env, interpreter + layout->interpreter_next) != 0) return WICK_WALK_MORE;

  state[WICK_PYTHON_INTERPRETER] |= WICK_PYTHON_ONE_INTERPRETER;
  const __u64 thread = wick_python_guess_thread(env, walk, layout, interpreter);
  if (thread != 0 && wick_python_enter_thread(env, walk, layout, thread)) {
    state[WICK_PYTHON_INTERPRETER] = WICK_PYTHON_BEGUN;
  }
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_python_search(struct wick_env* env, struct wick_walk* walk,
                                   const struct wick_python_layout* layout) {
  __u64* state = walk->runtime_state;
  const __u64 flags = state[WICK_PYTHON_INTERPRETER] & WICK_PYTHON_FLAGS;
  const __u64 thread = state[WICK_PYTHON_NEXT_THREAD];
  if (thread == 0) {
    const __u64 interpreter = state[WICK_PYTHON_INTERPRETER] - flags;
    if (interpreter == 0) return WICK_WALK_ROOT;
    state[WICK_PYTHON_NEXT_THREAD] =
        wick_read_pointer(env, interpreter + layout->interpreter_threads);
    state[WICK_PYTHON_INTERPRETER] =
        wick_read_pointer(env, interpreter + layout->interpreter_next) | flags;
    return WICK_WALK_MORE;
  }
  state[WICK_PYTHON_NEXT_THREAD] = wick_read_pointer(env, thread + layout->thread_next);
  if (wick_is_own_pthread(walk, wick_read_pointer(env, thread + layout->thread_id)) &&
      wick_python_enter_thread(env, walk, layout, thread) &&
      (flags & WICK_PYTHON_ONE_INTERPRETER)) {
    state[WICK_PYTHON_NEXT_THREAD] = 0;
  }
  return WICK_WALK_MORE;
}

// In bytes from the start of the bytecode. Out of range in a frame that has not started.
WICK_INLINE __u64 wick_python_instruction(struct wick_env* env,
                                          const struct wick_python_layout* layout, __u64 frame,
                                          __u64 code) {
  const __u64 instruction = wick_read_pointer(env, frame + layout->frame_instruction);
  if (layout->anchor == WICK_PYTHON_BY_COUNT) {
    return (instruction & 0xffffffff) << (layout->instruction_shift & 1);
  }
  __u32 copy = 0;
  if (layout->frame_bytecode_copy != 0) {
    wick_read(env, frame + layout->frame_bytecode_copy, &copy, sizeof copy);
  }
  if (copy == 0) return instruction - code - layout->code_bytecode;
  // _PyCodeArray: a size, then the copies.
  const __u64 copies = wick_read_pointer(env, code + layout->code_bytecode_copies);
  return instruction - wick_read_pointer(env, copies + 8 + 8ULL * copy);
}

// Within one process a serial number is never repeated, so the texts need not be read each time.
WICK_INLINE __u64 wick_python_check_at(struct wick_env* env,
                                       const struct wick_python_layout* layout, __u64 address) {
  struct wick_python_code code;
  if (!wick_python_read_code(wick_read_from, env, layout, address, &code)) return 0;
  __u64 check = code.serial != 0 ? wick_recall(env, address, code.digest) : 0;
  if (check != 0) return check;
  check = wick_python_check(wick_read_from, env, layout, &code);
  if (code.serial != 0) wick_remember(env, address, code.digest, check);
  return check;
}

// Of the string in that field, if it is ASCII.
WICK_INLINE void wick_python_emit_text(struct wick_env* env,
                                       const struct wick_python_layout* layout, __u64 field) {
  const __u64 text = wick_read_pointer(env, field);
  const __u64 state = wick_read_pointer(env, text + layout->text_length + 16);
  const __u64 is_ascii = state >> (layout->frame_bytecode_copy != 0 ? 12 : 6) & 1;
  wick_emit(env, is_ascii ? wick_text(env, text + layout->text_ascii) : 0);
}

WICK_INLINE void wick_python_emit_frame(struct wick_env* env,
                                        const struct wick_python_layout* layout, __u64 frame) {
  // 3.14 tags its references.
  const __u64 code = wick_read_pointer(env, frame + layout->frame_code) & ~WICK_PYTHON_FLAGS;
  __u64 instruction = wick_python_instruction(env, layout, frame, code);
  if (instruction > WICK_PYTHON_INSTRUCTION_MASK) instruction = WICK_PYTHON_INSTRUCTION_MASK;
  const int with_globals = layout->anchor == WICK_PYTHON_BY_COUNT;
  const __u64 globals = with_globals ? wick_read_pointer(env, frame + layout->frame_globals) : 0;
  // Last, because the kernel reads neighbouring fields from one copy.
  const __u64 check = wick_python_check_at(env, layout, code);

  const int is_ending = wick_is_ending();
  wick_emit(env, wick_chain_head(is_ending ? 3 : with_globals ? 2 : 1, WICK_CHAIN_FRAME, code));
  wick_emit(env, check << WICK_PYTHON_INSTRUCTION_BITS | instruction);
  if (is_ending) {
    wick_python_emit_text(env, layout, code + layout->code_filename + (with_globals ? 8 : 16));
    wick_python_emit_text(env, layout, code + layout->code_filename);
  } else if (with_globals) {
    wick_emit(env, globals);
  }
  if (check != 0) wick_mention(env, check);
}

WICK_INLINE int wick_python_leave_frame(struct wick_env* env, __u64* state,
                                        const struct wick_python_layout* layout) {
  const __u64 frame = state[WICK_PYTHON_NEXT_FRAME];
  __u64 previous = 0;
  __u8 flag = 0;
  // From 3.11 a thread's frames are packed together, and the flag is the last field that is read.
  if (layout->anchor != WICK_PYTHON_BY_COUNT)
    wick_expect_frames(env, frame, layout->frame_flag + 1);
  if (!wick_read(env, frame + layout->frame_previous, &previous, sizeof previous) ||
      previous == frame ||
      (layout->frame_flag != 0 && !wick_read(env, frame + layout->frame_flag, &flag, 1))) {
    return WICK_WALK_BAD_RUNTIME_FRAME;
  }
  state[WICK_PYTHON_NEXT_FRAME] = previous;
  if (layout->anchor == WICK_PYTHON_BY_ENTRY_FRAME && flag >= WICK_PYTHON_ENTRY_OWNER) {
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, frame));
    return WICK_WALK_MORE;
  }
  wick_python_emit_frame(env, layout, frame);
  if (layout->anchor != WICK_PYTHON_BY_CFRAME || !flag) return WICK_WALK_MORE;

  // throw() links a generator's frame with the flag left over from its last run.
  const __u64 outer = wick_read_pointer(env, state[WICK_PYTHON_CFRAME] + layout->cframe_previous);
  if (wick_read_pointer(env, outer + layout->cframe_frame) == previous) {
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, state[WICK_PYTHON_CFRAME]));
    state[WICK_PYTHON_CFRAME] = outer;
  }
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_python_chain_step(struct wick_env* env, struct wick_walk* walk,
                                       const struct wick_runtime* runtime) {
  const struct wick_python_layout* layout = (const struct wick_python_layout*)runtime->layout;
  __u64* state = walk->runtime_state;
  if (state[WICK_PYTHON_NEXT_FRAME] != 0) return wick_python_leave_frame(env, state, layout);
  if (state[WICK_PYTHON_INTERPRETER] != 0) return wick_python_search(env, walk, layout);
  return wick_python_begin(env, walk, layout, runtime->base);
}
