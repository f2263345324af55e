// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Takes a sample of the current task: begin_sample, add_kernel_frames if they matter, and
// finish_sample. No other program of the same object may run on this CPU in between. To keep
// within the budget for the depth of calls, finish a sample in the program itself.
#pragma once

#include "arch.h"
#include "late.h"

#ifdef READS_CONTEXT
#include "context.h"
#else
static __always_inline void read_context(void) {}
#endif

static __always_inline void add_kernel_frames(struct wick_env* env, void* context) {
  const long bytes = bpf_get_stack(context, env->words, WICK_MAX_KERNEL_FRAMES * sizeof(__u64), 0);
  if (bytes > 0) env->sample.kernel_frames = (__u64)bytes / sizeof(__u64);
}

// From where begin_user_walk has put it.
static __always_inline int go_on_with_walk(struct wick_env* env) {
  drop_copies(env);
  const int status = walk_user_stack();
  remember_mappings();
  if (status == WICK_WALK_NEEDS_TABLE) hand_over_walk();
  env->sample.runtime_kind = env->runtime.kind;
  if (env->runtime.kind > WICK_RUNTIME_UNREADABLE) walk_runtime_chain(status);
  if (settings.reads_context) read_context();
  return status;
}

static __always_inline int collect_user_frames(struct wick_env* env) {
  // Frames are missing in the middle if the kernel's share was cut, so the walk ends there.
  if (env->sample.kernel_frames == WICK_MAX_KERNEL_FRAMES) return WICK_WALK_TRUNCATED;
  if (!has_user_stack(env)) return WICK_WALK_ROOT;
  const int status = begin_user_walk();
  return status == WICK_WALK_MORE ? go_on_with_walk(env) : status;
}

static __u64 recent_runtime_sample_ns;

static __always_inline int ends_runtime_lull(const struct wick_env* env) {
  if (env->sample.runtime_kind == WICK_RUNTIME_UNKNOWN) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 recent = recent_runtime_sample_ns;
  // Written seldom, since every CPU reads it.
  if (now > recent + WICK_RUNTIME_LULL_NS / 4) recent_runtime_sample_ns = now;
  return now >= recent + WICK_RUNTIME_LULL_NS;
}

// Zero if the ring buffer had no room.
static __always_inline int send_sample(struct wick_env* env) {
  struct task_struct* task = sampled_task();
  env->sample.tid = local_id((__u64)task);
#ifdef READS_CONTEXT
  if (settings.reads_context) BPF_CORE_READ_STR_INTO(&env->sample.thread_name, task, comm);
#endif
  __u64 words = words_used(env) + env->sample.context_words;
  barrier_var(words);
  if (words > SAMPLE_WORDS) return 0;
  const int wake = ends_runtime_lull(env) || env->wake_agent || ring_is_fuller_than(1);
  if (bpf_ringbuf_output(&records, &env->sample, sizeof env->sample + words * sizeof(__u64),
                         wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0) {
    return 1;
  }
  count_lost_sample();
  return 0;
}

// Walks the user stack and sends the sample.
static __always_inline int finish_sample(struct wick_env* env) {
  env->sample.status = collect_user_frames(env);
  return send_sample(env);
}
