// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Ruby's walkers. Each fiber has an array of frames, which YJIT's code keeps up too.
#pragma once

#include "runtime/jit_frame.h"
#include "runtime/ruby/layout.h"
#include "runtime/thread_state.h"

struct wick_ruby_context {  // rb_execution_context_t
  __u64 stack;
  __u64 stack_words;
  __u64 frame;  // they run from here to the end of the stack
  __u64 tag;    // on the native stack
};
struct wick_ruby_frame {  // rb_control_frame_t
  __u64 pc;
  __u64 sp;
  __u64 code;
  __u64 self;
  __u64 environment;
};
struct wick_ruby_environment {  // a frame points to its flags
  __u64 method;
  __u64 outer;
  __u64 flags;
};
#define WICK_RUBY_ENVIRONMENT_FLAGS 16
#define WICK_RUBY_IS_OUTERMOST 0x2
#define WICK_RUBY_ENDS_LOOP 0x20
#define WICK_RUBY_RUNS_BLOCK_METHOD 0x40
#define WICK_RUBY_KIND_MASK 0x7fff0001
#define WICK_RUBY_C_METHOD 0x55550001
#define WICK_RUBY_C_BLOCK 0x66660001
#define WICK_RUBY_DUMMY 0x79990001

#define WICK_RUBY_MAX_NESTING 8
#define WICK_RUBY_MAX_STACK_BYTES (1ULL << 30)

// The words of walk->runtime_state in a chain walk.
enum { WICK_RUBY_NEXT_FRAME, WICK_RUBY_STACK_END, WICK_RUBY_SLOTS_TRIED };

WICK_INLINE int wick_ruby_step(struct wick_env* env, struct wick_walk* walk,
                               const struct wick_runtime* runtime, const struct wick_code* code) {
  const struct wick_ruby_layout* layout = (const struct wick_ruby_layout*)runtime->layout;
  if (code->frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS)
    return wick_leave_jit_frame(env, walk, runtime->base, layout->text);
  const __u64 offset = wick_walk_address(walk) - runtime->base;
  if (wick_within(layout->loop, offset)) {
    walk->runtime_state[0] = 1;
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_LOOP, 0));
  } else if (wick_within(layout->core, offset) || wick_within(layout->cold_core, offset)) {
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_GLUE, 0));
  }
  return WICK_WALK_NOT_MINE;
}

WICK_INLINE int wick_ruby_is_context(struct wick_env* env, const struct wick_walk* walk,
                                     __attribute__((unused)) const void* layout, __u64 state) {
  struct wick_ruby_context context;
  return wick_read(env, state, &context, sizeof context) && context.stack != 0 &&
         context.stack_words < WICK_RUBY_MAX_STACK_BYTES / 8 &&
         context.frame - context.stack < 8 * context.stack_words &&
         context.tag - walk->registers[WICK_REGISTER_SP] < WICK_RUBY_MAX_STACK_BYTES;
}

WICK_INLINE int wick_ruby_begin(struct wick_env* env, struct wick_walk* walk) {
  __u64* state = walk->runtime_state;
  __u64 address = 0;
  const int status = wick_find_thread_state(env, walk, 0, wick_ruby_is_context,
                                            &state[WICK_RUBY_SLOTS_TRIED], &address);
  struct wick_ruby_context context;
  if (address == 0 || !wick_read(env, address, &context, sizeof context)) return status;
  state[WICK_RUBY_NEXT_FRAME] = context.frame;
  state[WICK_RUBY_STACK_END] = context.stack + 8 * context.stack_words;
  return WICK_WALK_MORE;
}

// A block's method is found through the environments around it. 0 outside any.
WICK_INLINE __u64 wick_ruby_find_method(struct wick_env* env,
                                        struct wick_ruby_environment* environment) {
  for (int i = 0; i < WICK_RUBY_MAX_NESTING; ++i) {
    __u64 words[2];
    if (environment->method != 0 && wick_read(env, environment->method, words, sizeof words)) {
      if ((words[0] & WICK_RUBY_MEMO_MASK) == WICK_RUBY_METHOD) return environment->method;
      if ((words[0] & WICK_RUBY_MEMO_MASK) == WICK_RUBY_SPECIAL_VARIABLES) {
        environment->method = words[1];
        continue;
      }
    }
    if ((environment->flags & WICK_RUBY_IS_OUTERMOST) ||
        !wick_read(env, (environment->outer & ~3ULL) - WICK_RUBY_ENVIRONMENT_FLAGS, environment,
                   sizeof *environment)) {
      break;
    }
  }
  return 0;
}

WICK_INLINE int wick_ruby_chain_step(struct wick_env* env, struct wick_walk* walk,
                                     const struct wick_runtime* runtime) {
  const struct wick_ruby_layout* layout = (const struct wick_ruby_layout*)runtime->layout;
  __u64* state = walk->runtime_state;
  const __u64 address = state[WICK_RUBY_NEXT_FRAME];
  if (address == 0) return wick_ruby_begin(env, walk);
  if (address >= state[WICK_RUBY_STACK_END]) return WICK_WALK_ROOT;
  state[WICK_RUBY_NEXT_FRAME] += layout->frame_bytes;

  struct wick_ruby_frame frame;
  struct wick_ruby_environment environment;
  wick_expect_frames_above(env, address, sizeof frame);
  if (!wick_read(env, address, &frame, sizeof frame) ||
      !wick_read(env, frame.environment - WICK_RUBY_ENVIRONMENT_FLAGS, &environment,
                 sizeof environment)) {
    return WICK_WALK_BAD_RUNTIME_FRAME;
  }
  const __u64 flags = environment.flags;
  const __u64 kind = flags & WICK_RUBY_KIND_MASK;
  if (kind == WICK_RUBY_DUMMY || kind == WICK_RUBY_C_BLOCK) return WICK_WALK_MORE;

  const __u64 code = kind == WICK_RUBY_C_METHOD ? 0 : frame.code;
  struct wick_ruby_method method = {};
  const __u64 entry = wick_ruby_find_method(env, &environment);
  if (entry != 0) wick_read(env, entry, &method, sizeof method);
  __u64 instructions = 0;
  __u64 check = code != 0 ? wick_ruby_check(wick_read_from, env, code, &instructions) : 0;
  // YJIT leaves a new frame's pc as it was.
  __u64 index = (frame.pc - instructions) / 8;
  if (code == 0 || index > WICK_RUBY_INSTRUCTION_MASK) index = 0;
  const int needs_symbol = code == 0 || (environment.flags & WICK_RUBY_RUNS_BLOCK_METHOD);
  wick_emit(env, wick_chain_head(needs_symbol ? 3 : 2, WICK_CHAIN_FRAME, code));
  wick_emit(env, check << WICK_RUBY_INSTRUCTION_BITS | index);
  wick_emit(env,
            method.owner | (flags & WICK_RUBY_RUNS_BLOCK_METHOD ? WICK_RUBY_IS_BLOCK_METHOD : 0));
  if (needs_symbol) {
    const __u64 symbol = method.definition / 16 << WICK_RUBY_SYMBOL_BITS | method.called_id;
    wick_emit(env, symbol);
    check ^= symbol;
  }
  if (flags & WICK_RUBY_ENDS_LOOP) wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, 0));
  if (check != 0) wick_mention(env, check);
  return WICK_WALK_MORE;
}
