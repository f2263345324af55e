// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The runtimes' walkers. Each emits at most WICK_MAX_STEP_WORDS words a step, and keeps what it
// needs between steps in walk->runtime_state, which starts as zeros.
//
// A frame walker is for frames on the thread's stack. Each frame is offered to it before the native
// rules:
//
//   int wick_NAME_step(struct wick_env*, struct wick_walk*, const struct wick_runtime*,
//                      const struct wick_code*);
//
// It either emits the frame, moves to the caller and returns a status, or returns
// WICK_WALK_NOT_MINE, perhaps having emitted a marker. It also runs late, in the agent.
//
// A chain walker is for frames that a runtime links on its heap. It runs after the stack has been
// walked, but never late:
//
//   int wick_NAME_chain_step(struct wick_env*, struct wick_walk*, const struct wick_runtime*);
//
// It returns WICK_WALK_MORE until the chain ends. Only the thread's identity is still the sample's.
// A whole stack has no chain unless the frame walker has set runtime_state[0].
#pragma once

#include "runtime/beam/walk.h"
#include "runtime/dotnet/walk.h"
#include "runtime/hotspot/walk.h"
#include "runtime/perl/walk.h"
#include "runtime/php/walk.h"
#include "runtime/python/walk.h"
#include "runtime/ruby/walk.h"
#include "runtime/v8/walk.h"
#include "runtime/walker_list.h"
#include "wick/walk.h"

#define WICK_MAX_CHAIN_STEPS 2048

// One step of that runtime's chain walker, or WICK_WALK_ROOT if it has none. The file that includes
// this one defines it.
WICK_INLINE int wick_chain_step(struct wick_env* env, struct wick_walk* walk, __u64 kind);

// After a walk of the stack that ended with `stack_status`. Returns how the chain ended.
WICK_INLINE int wick_walk_chain(struct wick_env* env, struct wick_walk* walk, __u64 kind,
                                int stack_status) {
  if (stack_status == WICK_WALK_ROOT && walk->runtime_state[0] == 0) return WICK_WALK_ROOT;
  __builtin_memset(walk->runtime_state, 0, sizeof walk->runtime_state);
  for (int i = 0; i < WICK_MAX_CHAIN_STEPS; ++i) {
    const int status = wick_chain_step(env, walk, kind);
    if (status != WICK_WALK_MORE) return status;
  }
  return WICK_WALK_TRUNCATED;
}
