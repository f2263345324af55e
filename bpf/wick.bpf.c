// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The programs that the kernel runs: at each tick of a timer, and at each fork for a process scope.

#define READS_CONTEXT

#include "quota.h"
#include "sample.h"

SEC("perf_event")
int wick_sample(struct bpf_perf_event_data* event) {
  struct wick_env* env = begin_sample();
  if (!env) return 0;
  if (interrupted_the_kernel(event)) add_kernel_frames(env, event);
  finish_sample(env);
  if (settings.records_events) report_quota();
  return 0;
}

// Run by a second timer, which unlike the first also ticks on an idle CPU.
SEC("perf_event")
int wick_softirq(struct bpf_perf_event_data* event) {
  struct task_struct* task = sampled_task();
  if (BPF_CORE_READ(task, pid) != 0 || !interrupted_a_softirq(event, task)) return 0;
  struct wick_env* env = begin_sample_of(1);
  if (!env) return 0;
  add_kernel_frames(env, event);
  env->sample.status = WICK_WALK_ROOT;
  send_sample(env);
  return 0;
}

SEC("raw_tp/sched_process_fork")
int wick_fork(struct bpf_raw_tracepoint_args* fork) {
  inherit_scope((void*)fork->args[0], (void*)fork->args[1]);
  return 0;
}
