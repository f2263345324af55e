// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Perl's walkers. Its scripts are often brief, so their texts are sent. It has a stack of contexts
// for each call from C, and each context has the statement that entered it.
#pragma once

#include "runtime/perl/layout.h"
#include "runtime/thread_state.h"

// From the headers of 5.32 to 5.44.
struct wick_perl_stack {  // PERL_SI
  __u64 values;
  __u64 contexts;
  __u64 previous;
  __u64 next;
  __s32 top;
  __s32 size;
  __s32 top_call;  // the innermost sub, format or eval
  __s32 type;
};
#define WICK_PERL_SORT_STACK 3

#define WICK_PERL_CONTEXT_BYTES 104
#define WICK_PERL_CONTEXT_STATEMENT 16
#define WICK_PERL_CONTEXT_RETURN 48  // null if C has called it
#define WICK_PERL_CONTEXT_OUTER_CALL 56
#define WICK_PERL_CONTEXT_SUB 72
#define WICK_PERL_CONTEXT_EVAL_CODE 88  // null for a block
#define WICK_PERL_IS_SUB 9
#define WICK_PERL_IS_EVAL 11

#define WICK_PERL_OP_FUNCTION 16  // null in the statement that is being compiled
#define WICK_PERL_STATEMENT_LINE 36
#define WICK_PERL_STATEMENT_FILE 48  // a text if threaded, and otherwise a glob called "_<file"

struct wick_perl_value {  // SV
  __u64 body;
  __u32 references;
  __u32 flags;  // its type is the low byte
};
#define WICK_PERL_GLOB 9
#define WICK_PERL_ARRAY 11
#define WICK_PERL_HASH 12
#define WICK_PERL_CODE 13
#define WICK_PERL_HASH_HAS_NAMES 0x2000000

struct wick_perl_code {  // XPVCV, from WICK_PERL_BODY_FIELDS
  __u64 stash;
  __u64 start;
  __u64 root;
  __u64 glob_or_name;
  __u64 file;
  __u64 unused[2];
  __u32 sequence;
  __u32 flags;
};
#define WICK_PERL_BODY_FIELDS 32
#define WICK_PERL_CODE_IS_ANONYMOUS 0x80
#define WICK_PERL_CODE_HAS_NO_GLOB 0x8000
#define WICK_PERL_KEY_TEXT 8

// The words of walk->runtime_state in a chain walk.
enum {
  WICK_PERL_STACK,
  WICK_PERL_CONTEXTS,  // 0 until that stack has been entered
  WICK_PERL_INDEX,     // of the next context; before the first stack, the slots tried
  WICK_PERL_STATEMENT,
};
// In the low bits of the statement: no frame has been emitted yet, or C had called the last one.
#define WICK_PERL_AT_LEAF 1ULL
#define WICK_PERL_FROM_C 2ULL
#define WICK_PERL_FLAGS 3ULL

// No thread's stack reaches further below its thread pointer, and the main thread's lies above.
#define WICK_PERL_MAX_STACK_BYTES (1ULL << 30)

WICK_INLINE int wick_perl_step(struct wick_env* env, struct wick_walk* walk,
                               const struct wick_runtime* runtime,
                               __attribute__((unused)) const struct wick_code* code) {
  const struct wick_perl_layout* layout = (const struct wick_perl_layout*)runtime->layout;
  const __u64 offset = wick_walk_address(walk) - runtime->base;
  if (wick_within(layout->loop, offset) || wick_within(layout->debug_loop, offset)) {
    walk->runtime_state[0] = 1;
    wick_emit(env, wick_chain_head(0, WICK_CHAIN_LOOP, 0));
  }
  return WICK_WALK_NOT_MINE;
}

// PL_curstack comes just before PL_curstackinfo, which begins with it too.
WICK_INLINE int wick_perl_is_interpreter(struct wick_env* env,
                                         __attribute__((unused)) const struct wick_walk* walk,
                                         const void* layout, __u64 state) {
  __u64 words[2];
  return wick_read(env, state + ((const struct wick_perl_layout*)layout)->stack - 8, words, 16) &&
         words[0] != 0 && words[0] != words[1] && wick_read_pointer(env, words[1]) == words[0] &&
         (__u8)wick_read_pointer(env, words[0] + 12) == WICK_PERL_ARRAY;
}

WICK_INLINE int wick_perl_begin(struct wick_env* env, struct wick_walk* walk,
                                const struct wick_perl_layout* layout, __u64 base) {
  __u64* state = walk->runtime_state;
  if (layout->is_threaded) {
    base = 0;
    const int status = wick_find_thread_state(env, walk, layout, wick_perl_is_interpreter,
                                              &state[WICK_PERL_INDEX], &base);
    if (base == 0) return status;
  }
  state[WICK_PERL_STATEMENT] = wick_read_pointer(env, base + layout->statement) | WICK_PERL_AT_LEAF;
  state[WICK_PERL_STACK] = wick_read_pointer(env, base + layout->stack);
  return state[WICK_PERL_STACK] != 0 ? WICK_WALK_MORE : WICK_WALK_ROOT;
}

// 0 unless the value has that type.
WICK_INLINE __u64 wick_perl_body(struct wick_env* env, __u64 address, __u32 mask, __u32 flags) {
  struct wick_perl_value value;
  wick_read(env, address, &value, sizeof value);
  return (value.flags & mask) == flags ? value.body : 0;
}

WICK_INLINE __u64 wick_perl_key(struct wick_env* env, __u64 key, __u64 skipped) {
  return key != 0 ? wick_text(env, key + WICK_PERL_KEY_TEXT + skipped) : 0;
}

WICK_INLINE __u64 wick_perl_stash_name(struct wick_env* env, const struct wick_perl_layout* layout,
                                       __u64 stash) {
  const __u64 body = wick_perl_body(env, stash, WICK_PERL_HASH_HAS_NAMES | 0xff,
                                    WICK_PERL_HASH_HAS_NAMES | WICK_PERL_HASH);
  if (body == 0) return 0;
  __u64 names = body + WICK_PERL_BODY_FIELDS;
  if (!layout->stash_has_names) {
    names = wick_read_pointer(env, stash + 16);
    names += 8 * (wick_read_pointer(env, body + 24) + 1);
  }
  const __u64 name = wick_read_pointer(env, names);
  const int has_several = wick_read_pointer(env, names + 24) >> 32 != 0;
  return has_several ? wick_read_pointer(env, name) : name;
}

WICK_INLINE __u32 wick_perl_line(struct wick_env* env, __u64 statement) {
  return wick_read_pointer(env, statement + WICK_PERL_STATEMENT_LINE - 4) >> 32;
}

WICK_INLINE void wick_perl_emit_sub(struct wick_env* env, const struct wick_perl_layout* layout,
                                    __u64 sub, __u64 statement) {
  struct wick_perl_code code;
  wick_read(env, wick_perl_body(env, sub, 0xff, WICK_PERL_CODE) + WICK_PERL_BODY_FIELDS, &code,
            sizeof code);
  const __u32 line = wick_perl_line(env, statement);
  // Only that tells one from another.
  const __u32 first =
      code.flags & WICK_PERL_CODE_IS_ANONYMOUS ? wick_perl_line(env, code.start) : 0;
  __u64 name_and_stash[2] = {code.glob_or_name, code.stash};
  if (!(code.flags & WICK_PERL_CODE_HAS_NO_GLOB)) {
    const __u64 glob = wick_perl_body(env, code.glob_or_name, 0xff, WICK_PERL_GLOB);
    if (!wick_read(env, glob + WICK_PERL_BODY_FIELDS, name_and_stash, 16)) name_and_stash[0] = 0;
  }
  wick_emit(env, wick_text_frame(WICK_CHAIN_FRAME, WICK_PERL_SUB, first, line));
  wick_emit(env, wick_perl_key(env, name_and_stash[0], 0));
  wick_emit(env, wick_perl_key(env, wick_perl_stash_name(env, layout, name_and_stash[1]), 0));
  wick_emit(env, wick_text(env, code.file));
}

// For code outside any sub.
WICK_INLINE void wick_perl_emit_statement(struct wick_env* env,
                                          const struct wick_perl_layout* layout, __u64 role,
                                          __u64 statement) {
  const int is_leaf = (statement & WICK_PERL_AT_LEAF) != 0;
  statement &= ~WICK_PERL_FLAGS;
  // All files that are being compiled share one statement, but each has a BEGIN block to show.
  if (!is_leaf && wick_read_pointer(env, statement + WICK_PERL_OP_FUNCTION) == 0) return;
  wick_emit(env, wick_text_frame(WICK_CHAIN_FRAME, role, 0, wick_perl_line(env, statement)));
  wick_emit(env, 0);
  wick_emit(env, 0);
  const __u64 file = wick_read_pointer(env, statement + WICK_PERL_STATEMENT_FILE);
  if (layout->is_threaded) {
    wick_emit(env, wick_text(env, file));
  } else {
    const __u64 glob = wick_perl_body(env, file, 0xff, WICK_PERL_GLOB);
    wick_emit(env, wick_perl_key(env, wick_read_pointer(env, glob + WICK_PERL_BODY_FIELDS), 2));
  }
}

WICK_INLINE int wick_perl_enter_stack(struct wick_env* env, __u64* state) {
  struct wick_perl_stack stack;
  if (!wick_read(env, state[WICK_PERL_STACK], &stack, sizeof stack) || stack.contexts == 0)
    return WICK_WALK_BAD_RUNTIME_FRAME;
  state[WICK_PERL_CONTEXTS] = stack.contexts;
  state[WICK_PERL_INDEX] = stack.top_call;
  if (stack.top <= stack.top_call || !(state[WICK_PERL_STATEMENT] & WICK_PERL_AT_LEAF))
    return WICK_WALK_MORE;
  // A sub that is returning is no longer a call, but its statement is still the current one.
  const __u64 top = stack.contexts + (__u64)stack.top * WICK_PERL_CONTEXT_BYTES;
  if ((wick_read_pointer(env, top) & 0xf) == WICK_PERL_IS_SUB) {
    state[WICK_PERL_STATEMENT] =
        wick_read_pointer(env, top + WICK_PERL_CONTEXT_STATEMENT) | WICK_PERL_AT_LEAF;
  }
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_perl_leave_stack(struct wick_env* env, struct wick_walk* walk,
                                      const struct wick_perl_layout* layout) {
  __u64* state = walk->runtime_state;
  struct wick_perl_stack stack;
  wick_read(env, state[WICK_PERL_STACK], &stack, sizeof stack);
  // Another thread begins with a sub, and not with the script.
  if (stack.previous == 0 && (state[WICK_PERL_STATEMENT] & WICK_PERL_FROM_C) &&
      walk->thread_pointer - walk->registers[WICK_REGISTER_SP] < WICK_PERL_MAX_STACK_BYTES) {
    return WICK_WALK_ROOT;
  }
  const int has_block = stack.type == WICK_PERL_SORT_STACK && stack.top >= 0 &&
                        (wick_read_pointer(env, stack.contexts) & 0xf) == 0;
  if (has_block || stack.previous == 0) {
    wick_perl_emit_statement(env, layout, has_block ? WICK_PERL_SORT_BLOCK : WICK_PERL_FILE,
                             state[WICK_PERL_STATEMENT]);
    state[WICK_PERL_STATEMENT] =
        wick_read_pointer(env, stack.contexts + WICK_PERL_CONTEXT_STATEMENT);
    if (has_block) wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, 0));
  }
  state[WICK_PERL_STACK] = stack.previous;
  state[WICK_PERL_CONTEXTS] = 0;
  if (stack.previous != 0) return WICK_WALK_MORE;
  wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, 0));
  return WICK_WALK_ROOT;
}

WICK_INLINE int wick_perl_chain_step(struct wick_env* env, struct wick_walk* walk,
                                     const struct wick_runtime* runtime) {
  const struct wick_perl_layout* layout = (const struct wick_perl_layout*)runtime->layout;
  __u64* state = walk->runtime_state;
  if (state[WICK_PERL_STACK] == 0) return wick_perl_begin(env, walk, layout, runtime->base);
  if (state[WICK_PERL_CONTEXTS] == 0) return wick_perl_enter_stack(env, state);
  const __s32 index = (__s32)state[WICK_PERL_INDEX];
  if (index < 0) return wick_perl_leave_stack(env, walk, layout);

  const __u64 context = state[WICK_PERL_CONTEXTS] + (__u64)index * WICK_PERL_CONTEXT_BYTES;
  wick_expect_frames(env, context, WICK_PERL_CONTEXT_BYTES);
  const __u64 type = wick_read_pointer(env, context) & 0xf;
  state[WICK_PERL_INDEX] = wick_read_pointer(env, context + WICK_PERL_CONTEXT_OUTER_CALL);
  if ((__s32)state[WICK_PERL_INDEX] >= index) return WICK_WALK_BAD_RUNTIME_FRAME;
  const int is_eval = type == WICK_PERL_IS_EVAL;
  if (is_eval && wick_read_pointer(env, context + WICK_PERL_CONTEXT_EVAL_CODE) == 0)
    return WICK_WALK_MORE;

  const __u64 statement = state[WICK_PERL_STATEMENT];
  const __u64 caller = wick_read_pointer(env, context + WICK_PERL_CONTEXT_STATEMENT);
  const int is_from_c = wick_read_pointer(env, context + WICK_PERL_CONTEXT_RETURN) == 0;
  // Until a sub's first statement begins, its caller's is the current one. A recursive call looks
  // the same, so only one is left out.
  if (!is_eval && statement == (caller | WICK_PERL_AT_LEAF)) {
    state[WICK_PERL_STATEMENT] = caller;
    return WICK_WALK_MORE;
  }
  state[WICK_PERL_STATEMENT] = caller | (is_from_c ? WICK_PERL_FROM_C : 0);
  if (type == WICK_PERL_IS_SUB) {
    wick_perl_emit_sub(env, layout, wick_read_pointer(env, context + WICK_PERL_CONTEXT_SUB),
                       statement & ~WICK_PERL_FLAGS);
  } else {
    wick_perl_emit_statement(env, layout, WICK_PERL_FILE, statement);
  }
  if (is_from_c) wick_emit(env, wick_chain_head(0, WICK_CHAIN_ANCHOR, 0));
  return WICK_WALK_MORE;
}
