// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The programs that the kernel runs: one per timer tick, and one per fork for a process scope.

#include "sample.h"

SEC("perf_event")
int wick_sample(struct bpf_perf_event_data* event) {
  struct task_struct* task = sampled_task();
  const int is_idle_task = settings.is_whole_host && BPF_CORE_READ(task, pid) == 0;
  if (is_idle_task && !interrupted_a_softirq(event, task)) return 0;
  struct wick_env* env = begin_sample_of(is_idle_task);
  if (!env) return 0;
  if (interrupted_the_kernel(event)) add_kernel_frames(env, event);
  finish_sample(env);
  return 0;
}

SEC("raw_tp/sched_process_fork")
int wick_fork(struct bpf_raw_tracepoint_args* fork) {
  inherit_scope((void*)fork->args[0], (void*)fork->args[1]);
  return 0;
}
