// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Lists the threads in scope whenever the agent asks, with what it needs to walk the stack of one
// that is not running. Nothing is stopped or woken.

#define LOOKS_AT_OTHER_TASKS

#include "process.h"
#include "threads.h"

#define PF_EXITING 0x4

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute pop

struct wick_census_order order = {};

// By thread id: its count of switches when the agent walked its stack.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, WICK_MAX_THREADS);
  __type(key, __u32);
  __type(value, __u64);
} walked SEC(".maps");

// One census runs at a time.
struct {
  struct wick_thread_record thread;
  struct wick_thread_start start;
} entry = {};

// When the census that starts the clocks began; 0 outside it.
__u64 clocks_started_at = 0;

// The scheduler's hooks know nothing of a thread that has slept since before they were attached.
static __always_inline struct thread_wait* wait_of(struct task_struct* task, __u64 now) {
  const __u32 id = BPF_CORE_READ(task, pid);
  clocks_started_at = order.starts_clocks ? clocks_started_at ?: now : 0;
  const __u64 since = clocks_started_at ?: now;
  const struct thread_wait first = {.since = since, .ready_at = state_of(task) == 0 ? since : 0};
  if (!find_wait(id)) add_wait(id, &first);
  return find_wait(id);
}

SEC("iter/task")
int wick_census(struct bpf_iter__task* step) {
  struct task_struct* task = step->task;
  struct wick_env* env = get_env();
  if (!task || !env || (BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING))) return 0;
  env->task = task;
  if (!begin_sample()) return 0;
  identify_task(env);

  struct wick_thread_record* thread = &entry.thread;
  *thread = (struct wick_thread_record){.process = env->sample.process, .ids = env->ids};
  __builtin_memcpy(thread->name, env->sample.name, sizeof thread->name);
  BPF_CORE_READ_STR_INTO(&thread->thread_name, task, comm);
  // In this order, a thread that runs in between shows in one or the other.
  thread->is_running = BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) != 0;
  thread->switches = switches_of(task);
  const __u64* walked_at = bpf_map_lookup_elem(&walked, &thread->ids.tid);
  thread->is_walked = !thread->is_running && walked_at && *walked_at == thread->switches;
  thread->is_in_futex = is_futex_call(system_call_of(task));

  const __u64 now = bpf_ktime_get_ns();
  struct thread_wait* wait = order.claims_waits && !thread->is_running ? wait_of(task, now) : 0;
  if (wait) thread->waited = unreported_time(wait, now);
  if (wait && is_throttled(task)) thread->waited.throttled_ns = thread->waited.queued_ns;

  __u64 bytes = sizeof *thread;
  if (order.wants_stacks && !thread->is_running && !thread->is_walked) {
    struct wick_thread_start* start = &entry.start;
    const long kernel_bytes = bpf_get_task_stack(task, start->kernel, sizeof start->kernel, 0);
    start->kernel_frames = kernel_bytes > 0 ? (__u64)kernel_bytes / sizeof(__u64) : 0;
    env->sample.kernel_frames = start->kernel_frames;
    start->first_frame = BPF_CORE_READ(task, mm, start_stack);
    start->status = has_user_stack(env) ? begin_user_walk() : WICK_WALK_ROOT;
    bpf_probe_read_kernel(&start->walk, sizeof start->walk, &env->late.walk);
    thread->has_start = 1;
    bytes = sizeof entry;
  }
  // If there is no room, the kernel comes back to this task.
  const int is_sent = bpf_seq_write(step->meta->seq, &entry, bytes) == 0;
  if (is_sent && wait && thread->is_walked && wait->since != 0) wait->since = now;
  return 0;
}
