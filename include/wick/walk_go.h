// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Leaving Go's system stack for the goroutine that it is working for.
#pragma once

#include "wick/walk_env.h"

// Offsets in runtime.g and runtime.m (runtime2.go), the same from Go 1.16 to 1.26.
#define WICK_GO_G_STACK_HIGH 8
#define WICK_GO_G_M 48
#define WICK_GO_G_SCHED_SP 56
#define WICK_GO_G_SCHED_PC 64
#define WICK_GO_G_BYTES 104  // to the end of sched.lr
#define WICK_GO_M_G0 0
// m.curg moved in Go 1.25. Trying both places needs no version.
#define WICK_GO_M_CURG_OLD 192
#define WICK_GO_M_CURG_NEW 184

// Where a function on arm64 has its return address while it calls runtime.morestack.
#define WICK_GO_MORESTACK_RETURN 3

// `g` if it is a goroutine running on `m`, else 0.
WICK_INLINE __u64 wick_go_if_on(struct wick_env* env, __u64 g, __u64 m) {
  return g != 0 && wick_read_pointer(env, g + WICK_GO_G_M) == m ? g : 0;
}

// The m of `g`, or 0 if `g` turns out to be something else.
WICK_INLINE __u64 wick_go_thread(struct wick_env* env, __u64 g) {
  const __u64 m = g != 0 ? wick_read_pointer(env, g + WICK_GO_G_M) : 0;
  return m != 0 && wick_go_if_on(env, wick_read_pointer(env, m + WICK_GO_M_G0), m) ? m : 0;
}

// The user goroutine of this thread, or 0. `goroutine_known` stays 0 if the thread is not Go's.
WICK_INLINE __u64 wick_go_goroutine(struct wick_env* env, struct wick_walk* walk) {
  if (walk->goroutine_known) return walk->goroutine;
  // Assembly and C may reuse the register, and a shared library has another TLS offset.
  __u64 m = wick_go_thread(env, wick_read_pointer(env, walk->thread_pointer + WICK_GO_TLS_OFFSET));
  if (m == 0) m = wick_go_thread(env, walk->registers[WICK_REGISTER_GO_G]);
  if (m == 0) return 0;
  __u64 g = wick_go_if_on(env, wick_read_pointer(env, m + WICK_GO_M_CURG_NEW), m);
  if (g == 0) g = wick_go_if_on(env, wick_read_pointer(env, m + WICK_GO_M_CURG_OLD), m);
  walk->goroutine_known = 1;
  walk->goroutine = g;
  return g;
}

// The stack pointer that runtime.systemstack or runtime.asmcgocall had before it switched, or 0.
WICK_INLINE __u64 wick_go_suspended_sp(struct wick_env* env, struct wick_walk* walk,
                                       const struct wick_rule* rule) {
  if (rule->kind == WICK_RULE_GO_SYSTEMSTACK) {
    const __u64 g = wick_go_goroutine(env, walk);
    return g != 0 ? wick_read_pointer(env, g + WICK_GO_G_SCHED_SP) : 0;
  }
  // A depth, because a callback into Go can move the goroutine's stack.
  __u64 saved[2];
  if (!wick_read(env, walk->sp + rule->argument, saved, sizeof saved)) return 0;
  const __u64 depth = saved[WICK_ARM64];
  const __u64 g = saved[1 - WICK_ARM64];
  if (g == 0) return depth;
  const __u64 top = wick_read_pointer(env, g + WICK_GO_G_STACK_HIGH);
  return top != 0 ? top - depth : 0;
}

// Moves to the function whose prologue called runtime.morestack.
WICK_INLINE int wick_go_leave_morestack(struct wick_env* env, struct wick_walk* walk,
                                        const struct wick_rule* rule) {
  const __u64 g = wick_go_goroutine(env, walk);
  if (!walk->goroutine_known) return WICK_WALK_UNREADABLE_STACK;
  // The goroutine was preempted here, and the scheduler no longer works for it.
  if (g == 0) return WICK_WALK_ROOT;
  walk->sp = wick_read_pointer(env, g + WICK_GO_G_SCHED_SP);
  walk->pc = wick_read_pointer(env, g + WICK_GO_G_SCHED_PC);
  if (walk->sp == 0 || walk->pc == 0) return WICK_WALK_UNREADABLE_STACK;
  if (WICK_ARM64) {
    __u64* pc = &walk->registers[WICK_GO_MORESTACK_RETURN];
    if (!wick_read(env, g + rule->argument, pc, sizeof *pc)) return WICK_WALK_UNREADABLE_STACK;
    walk->registers[WICK_REGISTER_SP] = walk->sp;
  }
  walk->fp.state = WICK_REGISTER_LOST;
  walk->aux.state = WICK_REGISTER_LOST;
  walk->interrupted = 0;
  walk->pc_is_return = 1;
  return WICK_WALK_MORE;
}
