// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// arm64: how V8's code enters and leaves a frame. Code without one has its return address in the
// link register, which shows in the instructions that it runs next.
#pragma once

#include "runtime/v8/code.h"
#include "runtime/v8/layout.h"
#include "wick/walk.h"

// The interpreter's entry runs about 30 instructions before it builds a frame.
#define WICK_V8_LOOK_AHEAD 40

#define WICK_V8_TAIL_CALL 0xd61f0220U       // br x17. A switch jumps through another register.
#define WICK_V8_STORE_FUNCTION 0xa9016fe1U  // stp x1, cp, [sp, #16]

// The types of the frames by which C++ calls V8's code, and the registers that they save above the
// frame pointer (EntryFrameConstants, the same from V8 11 to 13).
#define WICK_V8_ENTRY_MARKER 2
#define WICK_V8_CONSTRUCT_ENTRY_MARKER 4
#define WICK_V8_ENTRY_SAVED_BYTES 144

WICK_INLINE __u64 wick_v8_link_register(const struct wick_walk* walk) {
  return wick_unsigned_pc(walk, walk->registers[WICK_ARM64_LR]);
}

// Whether an instruction needs the return address to be in the link register.
WICK_INLINE int wick_v8_relies_on_link(__u32 word) {
  return word == WICK_ARM64_RETURN || word == WICK_V8_TAIL_CALL ||
         (word & 0xffc003ff) == WICK_ARM64_LINK ||
         (wick_arm64_pairs_link(word) && !wick_arm64_loads(word)) ||
         (word & 0xffc003ff) == 0xf90003fe;  // str lr, [sp, #N]
}

// The next instruction that shows whether the code has a frame, or 0. Every path would agree, so
// this takes no conditional branch.
WICK_INLINE __u32 wick_v8_look_ahead(struct wick_env* env, __u64 pc) {
  for (int count = 0; count < WICK_V8_LOOK_AHEAD; ++count) {
    __u32 word = 0;
    if (!wick_read_heap(env, pc, &word, sizeof word)) break;
    if (wick_v8_relies_on_link(word) || wick_arm64_pairs_link(word) || wick_arm64_is_call(word) ||
        wick_arm64_ends_path(word) || (word & 0xffc003ff) == 0xf94003fe) {  // ldr lr, [sp, #N]
      return word;
    }
    const __u64 target = wick_arm64_jump_target(word, pc);
    pc = target != 0 ? target : pc + 4;
  }
  return 0;
}

// The function of the frame whose record was at `record`, and which now lies below sp.
WICK_INLINE __u64 wick_v8_popped_closure(struct wick_env* env, __u64 record, __u64 caller_fp) {
  __u64 popped[3];
  const int is_there = wick_read(env, record - 16, popped, sizeof popped) && popped[2] == caller_fp;
  return is_there && wick_v8_is_object(popped[1]) ? popped[0] : 0;
}

// The stage of interrupted code. At an edge, `closure` is that of the function that it may be.
WICK_INLINE int wick_v8_find_edge(struct wick_env* env, const struct wick_walk* walk,
                                  int is_generated, __u64* closure) {
  __u32 at = 0;
  if (!wick_read_heap(env, walk->pc, &at, sizeof at)) return WICK_V8_IN_BODY;
  const __u32 next = wick_v8_look_ahead(env, walk->pc);
  const __u64 fp = walk->fp.value;
  __u64 found = walk->registers[WICK_V8_REGISTER_FUNCTION];
  int stage = WICK_V8_IN_BODY;
  if (at == WICK_ARM64_RETURN) {
    stage = WICK_V8_RETURNING;
    found = 0;
  } else if (next == WICK_ARM64_RETURN) {
    stage = WICK_V8_LEFT;
    found = wick_v8_popped_closure(env, walk->sp - WICK_FRAME_RECORD_BYTES, fp);
  } else if (wick_v8_relies_on_link(next)) {
    stage = WICK_V8_ENTERING;
    if (next != WICK_ARM64_PUSH_RECORD && next != WICK_ARM64_LINK && next != WICK_V8_TAIL_CALL) {
      found = 0;
    }
  } else if (at == WICK_V8_STORE_FUNCTION || (fp == walk->sp && is_generated)) {
    stage = WICK_V8_FILLING;
    if (at == WICK_ARM64_POP_RECORD) {
      found = wick_v8_popped_closure(env, fp, wick_read_pointer(env, fp));
    }
  }
  *closure = is_generated && wick_v8_is_object(found) ? found : 0;
  return stage;
}

// From code that has no frame. It may have pushed something, which only a native caller minds.
WICK_INLINE int wick_v8_return_from(struct wick_env* env, struct wick_walk* walk, int stage) {
  (void)env;
  (void)stage;
  wick_return_to(walk, wick_v8_link_register(walk), walk->sp);
  walk->guessed = 1;
  return WICK_WALK_MORE;
}

// Whether an interrupted builtin that is far from any edge has no frame. A wick_answer.
WICK_INLINE int wick_v8_is_frameless(struct wick_env* env, const struct wick_walk* walk,
                                     const struct wick_v8_slots* slots, int in_script_frame) {
  (void)in_script_frame;
  // With a frame, the link register is either as it was saved or left by the builtin's last call.
  const __u64 lr = wick_v8_link_register(walk);
  if (lr == wick_unsigned_pc(walk, slots->caller_pc)) return WICK_ANSWER_NO;
  __u32 call = 0;
  if (wick_read_heap(env, lr - sizeof call, &call, sizeof call) &&
      wick_arm64_is_direct_call(call)) {
    const __u64 entry = wick_arm64_target(call, lr - sizeof call);
    if (walk->pc - entry < WICK_V8_FRAMELESS_BYTES && lr - entry > 2ULL * WICK_V8_FRAMELESS_BYTES) {
      return WICK_ANSWER_YES;
    }
  }
  return wick_is_generated_code(env, lr - 1);
}

// Only an entry frame says how much of it lies above the frame pointer. For any other that C++ has
// called, such as a regular expression's, the caller's own frame pointer settles that.
WICK_INLINE void wick_v8_settle_caller_sp(struct wick_walk* walk, __u64 marker) {
  if (marker == WICK_V8_ENTRY_MARKER || marker == WICK_V8_CONSTRUCT_ENTRY_MARKER) {
    walk->sp += WICK_V8_ENTRY_SAVED_BYTES;
  } else {
    walk->guessed = 1;
  }
}
