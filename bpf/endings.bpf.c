// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Samples a process as a signal crashes it, or as the kernel kills it for its memory.

#define READS_CONTEXT
#define SAMPLES_ENDINGS

#include "sample.h"

#define SIGKILL 9
#define LAST_SIGNAL 31
// ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS.
#define CRASH_SIGNALS (1 << 4 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 11 | 1U << 31)
#define SIGNAL_UNKILLABLE 0x40
#define MAX_COUNTER_LEVELS 16

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct signal_struct {
  unsigned int flags;
  int group_exit_code;
  struct mm_struct* oom_mm;
};

struct sigaction {
  void* sa_handler;
};

struct k_sigaction {
  struct sigaction sa;
};

struct sighand_struct {
  struct k_sigaction action[1];
};

struct page_counter {
  unsigned long max;
  unsigned long watermark;
  struct page_counter* parent;
};

struct mem_cgroup {
  struct page_counter memory;
};

#pragma clang attribute pop

enum cgroup_subsys_id { memory_cgrp_id };

// The limit of the nearest cgroup that has been full. Zero if the host itself ran out.
__noinline __u64 reached_memory_limit(void) {
  if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id)) return 0;
  struct task_struct* task = sampled_task();
  const __u64* states = (void*)BPF_CORE_READ(task, cgroups) + FIELD_OFFSET(struct css_set, subsys);
  const __u64 group =
      read_kernel_word(states + bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id));
  struct page_counter* counter = (void*)group + FIELD_OFFSET(struct mem_cgroup, memory);
  for (int level = 0; level < MAX_COUNTER_LEVELS && counter; ++level) {
    const __u64 pages = BPF_CORE_READ(counter, max);
    if (BPF_CORE_READ(counter, watermark) >= pages - pages / 16) return pages * settings.page_bytes;
    counter = BPF_CORE_READ(counter, parent);
  }
  return 0;
}

// A container's first process ignores a signal that it has no handler for, unless it is a fault.
static __always_inline int is_crash(struct task_struct* task, __u64 signal) {
  if (!(CRASH_SIGNALS >> signal & 1) || (BPF_CORE_READ(task, signal, flags) & SIGNAL_UNKILLABLE))
    return 0;
  const struct k_sigaction* action = (void*)BPF_CORE_READ(task, sighand) +
                                     FIELD_OFFSET(struct sighand_struct, action) +
                                     (signal - 1) * bpf_core_type_size(struct k_sigaction);
  return BPF_CORE_READ(action, sa.sa_handler) == 0;
}

// For two tracepoints, so that the verifier checks the walker once. signal_deliver gives a signal
// to the current thread. mark_victim gives a process, and runs in the thread that wanted memory.
SEC("raw_tp/signal_deliver")
int wick_ending(struct bpf_raw_tracepoint_args* event) {
  const __u64 signal = event->args[0];
  struct task_struct* task = sampled_task();
  const int is_killed =
      signal == SIGKILL && BPF_CORE_READ(task, signal, group_exit_code) == SIGKILL;
  const int has_crashed = signal <= LAST_SIGNAL && is_crash(task, signal);
  if (!(is_killed || has_crashed || signal > LAST_SIGNAL) || !is_current_copy()) return 0;
  struct wick_env* env = begin_sample();
  // Only now, since a victim is marked just after it is sent the signal.
  if (!env || !(has_crashed || BPF_CORE_READ(task, signal, oom_mm))) return 0;
  env->wake_agent = 1;
  env->sample.tag = has_crashed ? signal : WICK_OUT_OF_MEMORY;
  if (!has_crashed) env->sample.value = reached_memory_limit();
  // What its other threads were doing says nothing of its memory.
  if (is_killed) env->mm = 0;
  finish_sample(env);
  return 0;
}
