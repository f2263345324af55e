// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The programs that the kernel runs: one per timer tick, and one per fork for a process scope.

#include "late.h"

#if WICK_ARM64
#include "arch/arm64.h"
#else
#include "arch/x86_64.h"
#endif

// The kernel offers the helpers used here only to programs under the GPL.
char program_license[] SEC("license") = "GPL";

static __always_inline int collect_user_frames(struct wick_env* env, struct task_struct* task) {
  // With no program, and in a worker that the kernel lends to one, the kernel's frames are all.
  if (!env->mm || (BPF_CORE_READ(task, flags) & PF_IO_WORKER)) return WICK_WALK_ROOT;
  drop_copies(env);
  int status = begin_user_walk();
  if (status != WICK_WALK_MORE) return status;
  status = walk_user_stack();
  remember_mappings();
  if (status == WICK_WALK_NEEDS_TABLE) hand_over_walk();
  env->sample.runtime_kind = env->runtime.kind;
  if (env->runtime.kind > WICK_RUNTIME_UNREADABLE) {
    env->sample.tid = local_id((__u64)task);
    if (status != WICK_WALK_ROOT || env->late.walk.runtime_state[0] != 0) walk_runtime_chain();
  }
  return status;
}

static __always_inline void send_sample(struct wick_env* env) {
  const __u64 words = words_used(env);
  if (words > SAMPLE_WORDS) return;
  const int wake = env->wake_agent || ring_is_fuller_than(1);
  if (bpf_ringbuf_output(&records, &env->sample, sizeof env->sample + words * sizeof(__u64),
                         wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) != 0) {
    __sync_fetch_and_add(&counters.lost_samples, 1);
  }
}

SEC("perf_event")
int wick_sample(struct bpf_perf_event_data* event) {
  struct task_struct* task = current_task();
  const __u32 pid = local_pid(task);
  struct wick_env* env = get_env();
  if (!env || !in_scope(pid)) return 0;

  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  const int is_kernel_thread = (BPF_CORE_READ(task, flags) & PF_KTHREAD) != 0;
  env->mm = !is_kernel_thread && has_program(mm) ? mm : 0;
  env->wake_agent = 0;
  env->sample = (struct wick_sample_record){
      .header = header(WICK_RECORD_SAMPLE),
      .chain_status = WICK_WALK_ROOT,
      .process = {BPF_CORE_READ(leader, start_time), pid, BPF_CORE_READ(task, self_exec_id)},
  };
  BPF_CORE_READ_STR_INTO(&env->sample.name, leader, comm);
  announce_process(env, task);

  if (interrupted_the_kernel(event)) {
    const long bytes = bpf_get_stack(event, env->words, WICK_MAX_KERNEL_FRAMES * sizeof(__u64), 0);
    if (bytes > 0) env->sample.kernel_frames = (__u64)bytes / sizeof(__u64);
  }
  // Frames are missing in the middle if the kernel's share was cut, so the walk ends there.
  env->sample.status = env->sample.kernel_frames == WICK_MAX_KERNEL_FRAMES
                           ? WICK_WALK_TRUNCATED
                           : collect_user_frames(env, task);
  send_sample(env);
  return 0;
}

SEC("raw_tp/sched_process_fork")
int wick_fork(struct bpf_raw_tracepoint_args* fork) {
  inherit_scope((void*)fork->args[0], (void*)fork->args[1]);
  return 0;
}
