// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Each thread's present wait. The scheduler's hooks keep it, and a census takes from it.
#pragma once

#include "arch.h"

#define SYSCALL_FUTEX_WAITV 449
#define SYSCALL_FUTEX_WAIT 455

struct thread_wait {
  __u64 since;     // the start of what has not been reported; 0 while the thread runs
  __u64 ready_at;  // 0 while it is blocked
  __u32 place;     // see waits.bpf.c for these two
  __u32 weight;
};

// By the thread's id in the first PID namespace. The agent sets the size.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u32);
  __type(value, struct thread_wait);
} thread_waits SEC(".maps");

static __always_inline struct wick_wait_time unreported_time(const struct thread_wait* wait,
                                                             __u64 now) {
  // Another CPU may be changing either.
  const __u64 since = *(volatile __u64*)&wait->since;
  __u64 ready_at = *(volatile __u64*)&wait->ready_at;
  if (since == 0 || since > now) return (struct wick_wait_time){};
  if (ready_at == 0 || ready_at > now) ready_at = now;
  if (ready_at < since) ready_at = since;
  return (struct wick_wait_time){ready_at - since, now - ready_at};
}

static __always_inline __u64 switches_of(struct task_struct* task) {
  return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

// 0 for a task that is running or ready to.
static __always_inline __u32 state_of(struct task_struct* task) {
  if (bpf_core_field_exists(task->__state)) return BPF_CORE_READ(task, __state);
  return BPF_CORE_READ((struct task_struct___before_5_14*)task, state);
}

static __always_inline int is_futex_call(int call) {
  return call == SYSCALL_FUTEX || call == SYSCALL_FUTEX_WAITV || call == SYSCALL_FUTEX_WAIT;
}
