// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Runs the walker of a process's language runtime. Each is a function of its own to the verifier,
// and is left out until the agent needs it: see docs/internals/bpf-budget.md.
#pragma once

#include "maps.h"
#include "runtime/walkers.h"

#ifdef SKIPS_RUNTIMES
static const __u64 walkers = 0;
#define WITHOUT_WALKER WICK_WALK_NO_UNWIND_INFO
#else
// The set of runtimes that this copy of the object walks. The agent finishes the others' stacks.
const volatile __u64 walkers SEC(".rodata.walkers") = 0;
#define WITHOUT_WALKER WICK_WALK_NEEDS_TABLE

// All copies share this, so one write hands every event over from the old copy to the new.
__u64 current_walkers SEC(".data.walkers") = 0;

static __always_inline int is_current_copy(void) {
  return current_walkers == walkers;
}
#endif

#define HAS_WALKER(KIND) (walkers >> WICK_RUNTIME_##KIND & 1)

// The agent points the calls of every other runtime's walkers here. None of those is ever reached.
__noinline int absent_walker(void) {
  return WITHOUT_WALKER;
}

#define DEFINE_FRAME_STEP(name, KIND)                                                \
  __noinline int step_##name(void) {                                                 \
    struct wick_env* env = get_env();                                                \
    return env ? wick_##name##_step(env, &env->late.walk, &env->runtime, &env->code) \
               : WICK_WALK_NOT_MINE;                                                 \
  }
WICK_FRAME_WALKERS(DEFINE_FRAME_STEP)

static __always_inline int run_frame_step(const struct wick_env* env) {
#define CALL_FRAME_STEP(name, KIND) \
  if (HAS_WALKER(KIND) && env->runtime.kind == WICK_RUNTIME_##KIND) return step_##name();
  WICK_FRAME_WALKERS(CALL_FRAME_STEP)
  return WITHOUT_WALKER;
}

#define DEFINE_CHAIN_WALKER(name, KIND)                                                   \
  __noinline int step_##name##_chain(void) {                                              \
    struct wick_env* env = get_env();                                                     \
    if (!env || !has_room_for_step(env)) return WICK_WALK_TRUNCATED;                      \
    return wick_##name##_chain_step(env, &env->late.walk, &env->runtime);                 \
  }                                                                                       \
  __noinline int walk_##name##_chain(int stack_status) {                                  \
    struct wick_env* env = get_env();                                                     \
    return env ? wick_walk_chain(env, &env->late.walk, WICK_RUNTIME_##KIND, stack_status) \
               : WICK_WALK_TRUNCATED;                                                     \
  }
WICK_CHAIN_WALKERS(DEFINE_CHAIN_WALKER)

// `kind` is a constant, so each runtime's loop has a single call.
WICK_INLINE int wick_chain_step(struct wick_env* env, struct wick_walk* walk, __u64 kind) {
#define CALL_CHAIN_STEP(name, KIND) \
  if (kind == WICK_RUNTIME_##KIND) return step_##name##_chain();
  WICK_CHAIN_WALKERS(CALL_CHAIN_STEP)
  return WICK_WALK_ROOT;
}

WICK_INLINE void wick_mention(struct wick_env* env, __u64 identity) {
  if (env->runtime.is_settled) return;
  const __u64 digest = mix(mix(env->sample.process.start_ns, env->sample.process.pid), identity);
  const __u32 slot = digest % MENTIONED_SLOTS;
  __u64* last = bpf_map_lookup_elem(&mentioned, &slot);
  if (!last || *last == digest) return;
  *last = digest;
  env->wake_agent = 1;
}

static __always_inline void recall_runtime(struct wick_env* env) {
  const struct wick_runtime* known = bpf_map_lookup_elem(&process_runtimes, &env->sample.process);
  env->runtime.kind = WICK_RUNTIME_UNKNOWN;
  if (known) bpf_probe_read_kernel(&env->runtime, sizeof env->runtime, known);
}

// The walk has met a runtime's file in env->area. Zero if only the agent can work out its layout.
__noinline int adopt_runtime(__u32 file_id) {
  struct wick_env* env = get_env();
  if (!env || env->runtime.kind > WICK_RUNTIME_NONE) return 1;
  const struct wick_runtime* common = bpf_map_lookup_elem(&file_runtimes, &file_id);
  if (!common) return 0;
  bpf_probe_read_kernel(&env->runtime, sizeof env->runtime, common);
  env->runtime.base = env->area.start - env->area.file_offset;
  bpf_map_update_elem(&process_runtimes, &env->sample.process, &env->runtime, BPF_ANY);
  env->wake_agent = 1;
  return 1;
}

// Appends the frames that the runtime keeps on its heap, if it keeps any there.
__noinline int walk_runtime_chain(int stack_status) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct wick_sample_record* sample = &env->sample;
  const __u16 stack_words = sample->user_words;
#define CALL_CHAIN(name, KIND)                                      \
  if (HAS_WALKER(KIND) && env->runtime.kind == WICK_RUNTIME_##KIND) \
    sample->chain_status = walk_##name##_chain(stack_status);
  WICK_CHAIN_WALKERS(CALL_CHAIN)
  sample->chain_words = sample->user_words - stack_words;
  return 0;
}
