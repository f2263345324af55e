// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What a reader of context starts from.
#pragma once

#include "runtime/hotspot/spans_layout.h"
#include "wick/walk.h"

// After the thread's walk, so that a chain walker has found its state.
WICK_INLINE void wick_describe_thread(struct wick_env* env, struct wick_walk* walk, __u64 kind,
                                      struct wick_thread* thread) {
  thread->pointer = walk->thread_pointer;
  thread->pthread = wick_glibc_thread(walk);
  thread->state = walk->runtime_thread != 0 ? walk->runtime_thread
                                            : walk->registers[WICK_HOTSPOT_THREAD_REGISTER];
  if (kind == WICK_CONTEXT_GO) thread->state = wick_go_goroutine(env, walk);
}
