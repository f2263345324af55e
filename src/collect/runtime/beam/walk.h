// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// BEAM's walkers. An Erlang process has a stack of its own, at the end of its heap, and is the root
// of whatever it calls. Every term on that stack has a tag, so a word with none is a return
// address.
#pragma once

#include "runtime/beam/layout.h"
#include "runtime/thread_state.h"

#define WICK_BEAM_TAG_MASK 3
#define WICK_BEAM_PID_TAG 3  // of four bits
#define WICK_BEAM_MAX_BYTES (1ULL << 36)
#define WICK_BEAM_REGISTERS_REACH (128 << 10)
#define WICK_BEAM_HEAP_FIELDS 20
#define WICK_BEAM_RESTORE_REACH 48
#define WICK_BEAM_STEP_WORDS 6

#define WICK_BEAM_STACK_REGISTER (WICK_ARM64 ? 20 : WICK_REGISTER_SP)

// The words of walk->runtime_state in a chain walk.
enum { WICK_BEAM_NEXT_SLOT, WICK_BEAM_STACK_END, WICK_BEAM_PROCESS, WICK_BEAM_SLOTS_TRIED };

WICK_INLINE int wick_beam_step(struct wick_env* env, struct wick_walk* walk,
                               __attribute__((unused)) const struct wick_runtime* runtime,
                               const struct wick_code* code) {
  if (code->frame >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_ANONYMOUS) return WICK_WALK_NOT_MINE;
  wick_emit(env, wick_runtime_frame(0, wick_walk_address(walk)));
  wick_mention(env, wick_walk_address(walk));
  walk->runtime_state[0] = 1;
  return WICK_WALK_ROOT;
}

// ErtsSchedulerData begins with a pointer to registers at the top of its thread's stack, which lies
// just below the thread pointer.
WICK_INLINE int wick_beam_is_scheduler(struct wick_env* env, const struct wick_walk* walk,
                                       __attribute__((unused)) const void* layout, __u64 state) {
  const __u64 registers = wick_read_pointer(env, state);
  return registers % 64 == 0 && walk->thread_pointer - registers < WICK_BEAM_REGISTERS_REACH &&
         walk->thread_pointer - state >= WICK_BEAM_REGISTERS_REACH;
}

// Around a call of C that leaves the Erlang stack alone, its top is only in a register. The code
// that follows the call shows which: it either loads the top from the process, or does not.
WICK_INLINE int wick_beam_saved_its_stack(struct wick_env* env, __u64 pc) {
  for (__u64 at = 0; at < WICK_BEAM_RESTORE_REACH; at += WICK_ARM64 ? 4 : 1) {
    __u32 code = 0;
    wick_read(env, pc + at, &code, sizeof code);
#if WICK_ARM64
    // ldp x23, x20, [x21, #80] or ldr x20, [x21, #88]
    if (code == 0xa94552b7 || code == 0xf9402eb4) return 1;
    if ((code & 0x7c000000) == 0x14000000 || code >> 25 == 0x6b) return 0;  // a branch
#else
    if ((code & 0xffffff) == 0x658b49) return 1;  // mov rsp, [r13 + stop]
    if ((code & 0xffffff) == 0xec8948 || (code & 0xffffff) == 0xe58b48) return 0;  // mov rsp, rbp
#endif
  }
  return !WICK_ARM64;
}

// The heap lies below the stack, between two neighbouring fields. Their place differs by release.
WICK_INLINE __u64 wick_beam_stack_end(struct wick_env* env, __u64 process, __u64 heap_top) {
  __u64 start = 0;
  for (__u64 i = 3; i < WICK_BEAM_HEAP_FIELDS; ++i) {
    const __u64 end = wick_read_pointer(env, process + WICK_BEAM_PROCESS_HEAP_TOP + 8 * i);
    if (heap_top - start < WICK_BEAM_MAX_BYTES && end - heap_top < WICK_BEAM_MAX_BYTES &&
        (start | end) % 8 == 0) {
      return end;
    }
    start = end;
  }
  return 0;
}

WICK_INLINE int wick_beam_enter_process(struct wick_env* env, struct wick_walk* walk) {
  __u64* state = walk->runtime_state;
  const __u64 process = state[WICK_BEAM_PROCESS];
  wick_expect_object(env, process, WICK_BEAM_PROCESS_HEAP_TOP + 8 * WICK_BEAM_HEAP_FIELDS);
  if ((wick_read_pointer(env, process) & 15) != WICK_BEAM_PID_TAG)
    return WICK_WALK_BAD_RUNTIME_FRAME;
  const __u64 heap_top = wick_read_pointer(env, process + WICK_BEAM_PROCESS_HEAP_TOP);
  const __u64 saved = wick_read_pointer(env, process + WICK_BEAM_PROCESS_HEAP_TOP + 8);
  const __u64 end = wick_beam_stack_end(env, process, heap_top);

  __u64 top = walk->registers[WICK_BEAM_STACK_REGISTER];
  if (!walk->interrupted || end - top > end - heap_top) {
    if (wick_beam_saved_its_stack(env, walk->pc)) {
      top = saved;
    } else if (!WICK_ARM64 && wick_load_register(env, &walk->fp)) {
      top = walk->fp.value;
    }
  }
  if (end == 0 || end - top > end - heap_top) return WICK_WALK_BAD_RUNTIME_FRAME;
  state[WICK_BEAM_NEXT_SLOT] = top;
  state[WICK_BEAM_STACK_END] = end;
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_beam_chain_step(struct wick_env* env, struct wick_walk* walk,
                                     __attribute__((unused)) const struct wick_runtime* runtime) {
  __u64* state = walk->runtime_state;
  if (state[WICK_BEAM_PROCESS] == 0) {
    __u64 scheduler = 0;
    const int status = wick_find_thread_state(env, walk, 0, wick_beam_is_scheduler,
                                              &state[WICK_BEAM_SLOTS_TRIED], &scheduler);
    if (scheduler == 0) return status == WICK_WALK_MORE ? status : WICK_WALK_BAD_RUNTIME_FRAME;
    state[WICK_BEAM_PROCESS] = wick_read_pointer(env, scheduler + WICK_BEAM_SCHEDULER_PROCESS);
    return state[WICK_BEAM_PROCESS] != 0 ? WICK_WALK_MORE : WICK_WALK_ROOT;
  }
  if (state[WICK_BEAM_STACK_END] == 0) return wick_beam_enter_process(env, walk);

  wick_expect_frames_above(env, state[WICK_BEAM_NEXT_SLOT], 8);
  for (int i = 0; i < WICK_BEAM_STEP_WORDS; ++i) {
    __u64 word = 0;
    if (state[WICK_BEAM_NEXT_SLOT] >= state[WICK_BEAM_STACK_END]) return WICK_WALK_ROOT;
    if (!wick_read(env, state[WICK_BEAM_NEXT_SLOT], &word, sizeof word))
      return WICK_WALK_UNREADABLE_STACK;
    state[WICK_BEAM_NEXT_SLOT] += 8;
    if ((word & WICK_BEAM_TAG_MASK) != 0 || word == 0) continue;
    if (++walk->depth >= WICK_MAX_FRAMES) return WICK_WALK_TRUNCATED;
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_FRAME, word - 1));
    wick_mention(env, word);
    return WICK_WALK_MORE;
  }
  return WICK_WALK_MORE;
}
