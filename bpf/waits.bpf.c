// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Times every wait of the threads in scope, and samples them in proportion to their length.
//
// docs/internals/wait-sampling.md explains the method.

#define READS_CONTEXT

#include "sample.h"
#include "threads.h"

#define TASK_DEAD 0x80
#define OUT_OF_SCOPE_SLOTS 4096
#define OUT_OF_SCOPE_LIFETIME_BITS 30
#define THROTTLED_GROUP_SLOTS 256
#define THROTTLE_STEP_NS 250000000ULL
#define MAX_THROTTLE_SHIFT 12
// Even the shortest wait has this chance in a period, so that counts can be estimated too.
#define LEAST_CHANCE_BITS 8
#define NOT_SAMPLED 0xffffffff

const volatile struct wick_wait_settings wait_settings = {};
__u64 unfollowed_waits = 0;

struct cpu_waits {
  __u32 pending_tid;  // the running thread, if its last wait was sampled and still needs a stack
  __u32 user_sp;
  __u64 throttle_clock;  // these two: see throttle_shift
  __u64 start_throttle_clock;
  __u64 random;
  struct wick_wait pending_wait;
  __u64 kernel_frames;
  __u64 kernel[WICK_MAX_KERNEL_FRAMES];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct cpu_waits);
} cpus SEC(".maps");

// A cache of the threads that were found out of scope within the last second.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, OUT_OF_SCOPE_SLOTS);
  __type(key, __u32);
  __type(value, __u64);
} out_of_scope SEC(".maps");

// When a quota last stopped a thread of each cgroup, which also holds those that were in its queue.
struct group_throttle {
  __u64 group;
  __u64 since;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, THROTTLED_GROUP_SLOTS);
  __type(key, __u32);
  __type(value, struct group_throttle);
} throttled_groups SEC(".maps");

static __always_inline __u64 group_of(struct task_struct* task) {
  return bpf_core_field_exists(task->sched_task_group)
             ? (__u64)BPF_CORE_READ(task, sched_task_group)
             : 0;
}

static __always_inline struct group_throttle* throttle_of(__u64 group) {
  const __u32 slot = mix(0, group) % THROTTLED_GROUP_SLOTS;
  return bpf_map_lookup_elem(&throttled_groups, &slot);
}

static __always_inline __u64 throttled_time(struct task_struct* task,
                                            const struct thread_wait* wait, __u64 queued_ns,
                                            __u64 now) {
  if (wait->is_throttled) return queued_ns;
  const __u64 group = group_of(task);
  const struct group_throttle* last = throttle_of(group);
  return last && last->group == group && now - last->since < queued_ns ? now - last->since : 0;
}

static __always_inline struct cpu_waits* this_cpu(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&cpus, &only);
}

// How many times the sampling period is doubled, to keep within the limit on samples.
static __always_inline __u64 throttle_shift(__u64* throttle_clock, __u64 now) {
  if (*throttle_clock < now) *throttle_clock = now;
  const __u64 count = (*throttle_clock - now) / THROTTLE_STEP_NS;
  return count < MAX_THROTTLE_SHIFT ? count : MAX_THROTTLE_SHIFT;
}

// Nonzero if a sample has been begun. The programs themselves finish it, as sample.h asks.
__noinline int begin_pending_sample(void) {
  struct cpu_waits* cpu = this_cpu();
  if (!cpu) return 0;
  const __u32 id = cpu->pending_tid;
  cpu->pending_tid = 0;
  struct wick_env* env = begin_sample();
  if (!env) {
    // It has left the scope.
    remove_wait(id);
    return 0;
  }
  struct task_struct* task = sampled_task();
  struct wick_wait* wait = &env->sample.wait;
  *wait = cpu->pending_wait;
  if (cpu->user_sp != 0 && cpu->user_sp != (__u32)user_stack_pointer(task)) {
    wait->flags |= WICK_WAIT_MOVED_ON;
  }
  if (wait->flags & (WICK_WAIT_WAS_BEGUN | WICK_WAIT_MOVED_ON)) {
    env->mm = 0;
  } else if (is_futex_call(system_call_of(task))) {
    wait->flags |= WICK_WAIT_IN_FUTEX;
  }
  env->sample.tag = id;
  env->sample.kernel_frames = cpu->kernel_frames;
  bpf_probe_read_kernel(env->words, sizeof cpu->kernel, cpu->kernel);
  return 1;
}

// Returns the weight of the wait that is beginning. If it is sampled, a sample has been begun.
__noinline int sample_at_start(__u32 id, __u64 now) {
  struct cpu_waits* cpu = this_cpu();
  if (!cpu) return NOT_SAMPLED;
  const __u32 one_in = 1 << throttle_shift(&cpu->start_throttle_clock, now);
  if (bpf_get_prandom_u32() & (one_in - 1)) return NOT_SAMPLED;
  struct wick_env* env = begin_sample();
  if (!env) return NOT_SAMPLED;
  cpu->start_throttle_clock += wait_settings.spacing_ns;
  env->sample.tag = id;
  env->sample.wait.flags = WICK_WAIT_BEGINS;
  return one_in * WICK_WAIT_WEIGHT_ONE;
}

// Zero if the current thread is not to be followed.
__noinline int follow_thread(__u32 id, __u64 now) {
  const __u32 slot = id % OUT_OF_SCOPE_SLOTS;
  const __u64 entry = now >> OUT_OF_SCOPE_LIFETIME_BITS << 32 | id;
  __u64* cached = bpf_map_lookup_elem(&out_of_scope, &slot);
  if (!cached || *cached == entry) return 0;
  const struct thread_wait none = {};
  if (in_scope(local_pid(sampled_task()))) {
    if (add_wait(id, &none)) return 1;
    unfollowed_waits = 1;
  }
  *cached = entry;
  return 0;
}

// Nonzero if a sample has been begun.
static __always_inline int begin_wait(struct task_struct* task, int is_preempted, __u64 now) {
  const __u32 id = task->pid;
  const __u32 state =
      bpf_core_field_exists(task->__state) ? task->__state : state_of(sampled_task());
  if (state & TASK_DEAD) {
    remove_wait(id);
    return 0;
  }
  struct thread_wait* wait = find_wait(id);
  if (!wait && follow_thread(id, now)) wait = find_wait(id);
  if (!wait) return 0;

  const int is_ready = is_preempted || state == 0;
  *wait = (struct thread_wait){.since = now, .ready_at = is_ready ? now : 0};
  if (is_ready && is_throttled(task)) {
    wait->is_throttled = 1;
    struct group_throttle* last = throttle_of(group_of(task));
    if (last) *last = (struct group_throttle){group_of(task), now};
  }
  if (wait_settings.has_resume_hook && !wait_settings.only_futexes) return 0;
  const int call = is_ready ? -1 : system_call_of(sampled_task());
  if (wait_settings.only_futexes && !is_futex_call(call)) {
    wait->weight = NOT_SAMPLED;
  } else if (!wait_settings.has_resume_hook && call < 0) {
    wait->weight = sample_at_start(id, now);
    return wait->weight != NOT_SAMPLED;
  } else if (!wait_settings.has_resume_hook) {
    // A thread can also sleep after the end of its call, and the next end is then another's.
    wait->user_sp = user_stack_pointer(sampled_task());
  }
  return 0;
}

// The weight of a wait of that length, or NOT_SAMPLED.
static __always_inline __u32 sample_by_length(struct cpu_waits* cpu, __u64 length, __u64 now) {
  const __u64 period = wait_settings.period_ns << throttle_shift(&cpu->throttle_clock, now);
  const __u64 reach = length + (wait_settings.period_ns >> LEAST_CHANCE_BITS);
  // The kernel's random numbers cost a call, and this runs at every switch.
  cpu->random = mix(cpu->random, now);
  if ((period >> 12) * (cpu->random >> 32) >> 20 >= reach) return NOT_SAMPLED;
  cpu->throttle_clock += wait_settings.spacing_ns;
  return reach >= period ? WICK_WAIT_WEIGHT_ONE : period * WICK_WAIT_WEIGHT_ONE / reach;
}

static __always_inline int end_wait(struct cpu_waits* cpu, struct task_struct* task, __u64 now) {
  const __u32 id = task->pid;
  struct thread_wait* wait = find_wait(id);
  if (!wait || wait->since == 0) return 0;
  struct wick_wait_time time = unreported_time(wait, now);
  wait->since = 0;
  const __u32 weight = wait->weight ?: sample_by_length(cpu, time.blocked_ns + time.queued_ns, now);
  // A thread that has never run can only have found the entry of a dead one with its id.
  if (weight == NOT_SAMPLED || task->nvcsw + task->nivcsw == 0) return 0;

  time.throttled_ns = throttled_time(task, wait, time.queued_ns, now);
  cpu->pending_tid = id;
  cpu->user_sp = wait->user_sp;
  cpu->pending_wait = (struct wick_wait){time, weight, wait->weight != 0 ? WICK_WAIT_WAS_BEGUN : 0};
  const long bytes = bpf_get_task_stack(task, cpu->kernel, sizeof cpu->kernel, 0);
  cpu->kernel_frames = bytes > 0 ? (__u64)bytes / sizeof(__u64) : 0;
  return 1;
}

static __noinline int switch_tasks(const __u64* arguments) {
  struct task_struct* from = (void*)arguments[1];
  struct task_struct* to = (void*)arguments[2];
  struct cpu_waits* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->pending_tid = 0;
  const __u64 now = bpf_ktime_get_ns();
  if (!(to->flags & PF_KTHREAD)) end_wait(cpu, to, now);
  return !(from->flags & PF_KTHREAD) && begin_wait(from, (__u8)arguments[0], now);
}

static __always_inline int has_pending_sample(void) {
  const struct cpu_waits* cpu = this_cpu();
  return cpu && cpu->pending_tid != 0;
}

static __always_inline void finish_begun_sample(void) {
  struct wick_env* env = get_env();
  if (env) finish_sample(env);
}

SEC("tp_btf/sched_switch")
int wick_switch(__u64* arguments) {
  if (!is_current_copy()) return 0;
  const int walks = !wait_settings.has_resume_hook;
  if (walks && has_pending_sample() && begin_pending_sample()) finish_begun_sample();
  if (switch_tasks(arguments) && walks) finish_begun_sample();
  return 0;
}

SEC("tp_btf/sched_wakeup")
int wick_wake(__u64* arguments) {
  struct task_struct* task = (void*)arguments[0];
  const __u32 id = task->pid;
  struct thread_wait* wait = find_wait(id);
  if (!wait || wait->ready_at != 0) return 0;
  wait->ready_at = bpf_ktime_get_ns();
  wait->is_throttled = is_throttled(task);
  return 0;
}

static __always_inline int take_pending_sample(void) {
  if (has_pending_sample() && is_current_copy() && begin_pending_sample()) finish_begun_sample();
  return 0;
}

// The agent loads one of these two.
SEC("raw_tp/sched_exit_tp")
int wick_resume(void* arguments) {
  return take_pending_sample();
}

SEC("raw_tp/sys_exit")
int wick_call_exit(void* arguments) {
  return take_pending_sample();
}
