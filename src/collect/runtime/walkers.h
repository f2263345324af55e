// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The runtimes' walkers. Each emits at most WICK_MAX_STEP_WORDS words a step, and keeps what it
// needs between steps in walk->runtime_state, which starts as zeros.
#pragma once

#include "runtime/layout.h"
#include "runtime/python/walk.h"
#include "wick/walk.h"

#if !WICK_ARM64
#include "runtime/hotspot/walk.h"
#include "runtime/v8/walk.h"
#endif

// For frames on the thread's stack. Each frame is offered to the runtime before the native rules:
//
//   int wick_NAME_step(struct wick_env*, struct wick_walk*, const struct wick_runtime*,
//                      const struct wick_code*);
//
// It either emits the frame, moves to the caller and returns a status, or returns
// WICK_WALK_NOT_MINE, perhaps having emitted a marker. It also runs late, in the agent.
#if WICK_ARM64
#define WICK_FRAME_WALKERS(X) X(python, PYTHON)
#else
#define WICK_FRAME_WALKERS(X) X(python, PYTHON) X(v8, V8) X(hotspot, HOTSPOT)
#endif

// For frames that a runtime links on its heap. These are walked after the stack, but never late,
// for at most WICK_MAX_CHAIN_STEPS:
//
//   int wick_NAME_chain_step(struct wick_env*, struct wick_walk*, const struct wick_runtime*);
//
// It returns WICK_WALK_MORE until the chain ends. Only the thread's identity is still the sample's.
// A whole stack has no chain unless the frame walker has set runtime_state[0].
#define WICK_CHAIN_WALKERS(X) X(python, PYTHON)

#define WICK_MAX_CHAIN_STEPS 2048
