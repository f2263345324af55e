// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Tells the agent what it needs to label a process.
#pragma once

#include "files.h"

#define MAX_AUXILIARY_ENTRIES 28

// False between the point of no return in execve and the new program being in place.
static __always_inline int has_program(struct mm_struct* mm) {
  return mm && BPF_CORE_READ(mm, end_code) != 0;
}

static __always_inline void identify_task(struct wick_env* env) {
  struct task_struct* task = sampled_task();
  env->ids.pid = env->sample.process.pid;
  env->ids.tid = local_id((__u64)task);
  env->ids.parent_pid = local_pid(BPF_CORE_READ(task, real_parent));
}

static __always_inline const char* execve_path(struct mm_struct* mm) {
  const __u64* vector = (void*)mm + FIELD_OFFSET(struct mm_struct, saved_auxv);
  for (int i = 0; i < MAX_AUXILIARY_ENTRIES; ++i) {
    const __u64 type = read_kernel_word(&vector[2 * i]);
    if (type == AT_EXECFN) return (char*)read_kernel_word(&vector[2 * i + 1]);
    if (type == 0) break;
  }
  return 0;
}

// A brief container's files would be gone by the end of the window.
static __always_inline void wake_for_new_cgroup(struct wick_env* env) {
  find_cgroup(0);
  struct cgroup* cgroup = env->cursor.cgroup;
  __u64 digest = mix(0, BPF_CORE_READ(cgroup, kn, id));
  find_cgroup(settings.systemd_hierarchy);
  cgroup = env->cursor.cgroup;
  digest = mix(digest, BPF_CORE_READ(cgroup, kn, id));
  const __u32 slot = digest % CGROUP_SLOTS;
  __u64* last = bpf_map_lookup_elem(&seen_cgroups, &slot);
  if (!last || *last == digest) return;
  *last = digest;
  env->wake_agent = 1;
}

__noinline int send_process_record(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct task_struct* task = sampled_task();
  struct mm_struct* mm = env->mm;
  identify_task(env);
  env->file_key = (struct wick_file_key){};
  if (mm) {
    struct file* executable = BPF_CORE_READ(mm, exe_file);
    identify_file(env, executable);
    announce_file((__u64)executable);
  }
  const char* started_as = mm ? execve_path(mm) : 0;

  struct wick_process_record* record = bpf_ringbuf_reserve(&records, sizeof *record, 0);
  if (!record) return 0;
  record->header = header(WICK_RECORD_PROCESS);
  record->ids = env->ids;
  record->process = env->sample.process;
  record->executable = env->file_key;
  record->is_kernel_thread = (BPF_CORE_READ(task, flags) & PF_KTHREAD) != 0;
  __builtin_memcpy(record->name, env->sample.name, sizeof record->name);
  record->started_as[0] = 0;
#ifdef LOOKS_AT_OTHER_TASKS
  record->started_as_at = (__u64)started_as;
#else
  record->started_as_at = 0;
  if (started_as) {
    bpf_probe_read_user_str(record->started_as, sizeof record->started_as, started_as);
  }
#endif
  read_cgroup_path(0);
  copy_path(&record->unified_cgroup, env);
  record->systemd_cgroup.size = 0;
  if (settings.systemd_hierarchy != 0) {
    read_cgroup_path(settings.systemd_hierarchy);
    copy_path(&record->systemd_cgroup, env);
  }
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  wake_for_new_cgroup(env);
  return 1;
}

static __always_inline void announce_process(struct wick_env* env, struct task_struct* task) {
  const struct wick_process_key* key = &env->sample.process;
  const __u32 slot = key->pid % ANNOUNCED_SLOTS;
  __u64* last = bpf_map_lookup_elem(&announced, &slot);
  __u64 digest = mix(0, key->start_ns);
  digest = mix(digest, (__u64)key->pid << 32 | key->exec_count);
  digest = mix(digest, (__u64)BPF_CORE_READ(task, cgroups) | (env->mm != 0));
  digest = mix(digest, env->sample.boot_ns >> WICK_ANNOUNCE_PERIOD_BITS);
  env->process_digest = digest;
  if (last && *last != digest && send_process_record()) *last = digest;
}

// The idle tasks of all CPUs are one process, 0, and are sampled only while they serve a softirq.
static __always_inline struct wick_env* begin_sample_of(int is_idle_task) {
  struct task_struct* task = sampled_task();
  const __u32 pid = local_pid(task);
  struct wick_env* env = get_env();
  if (!env || !(is_idle_task || in_scope(pid))) return 0;

  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  const int is_kernel_thread = (BPF_CORE_READ(task, flags) & PF_KTHREAD) != 0;
  env->mm = !is_kernel_thread && has_program(mm) ? mm : 0;
  env->wake_agent = 0;
  // Field by field, since a compound literal would be built on the stack.
  __builtin_memset(&env->sample, 0, sizeof env->sample);
  env->sample.header = header(WICK_RECORD_SAMPLE);
  env->sample.chain_status = WICK_WALK_ROOT;
  env->sample.process.start_ns = BPF_CORE_READ(leader, start_time);
  env->sample.process.pid = pid;
  env->sample.process.exec_count = BPF_CORE_READ(task, self_exec_id);
  env->sample.boot_ns = bpf_ktime_get_boot_ns();
  if (is_idle_task) {
    env->sample.process = (struct wick_process_key){};
    __builtin_memcpy(env->sample.name, "softirq", sizeof "softirq");
  } else {
    BPF_CORE_READ_STR_INTO(&env->sample.name, leader, comm);
  }
  announce_process(env, task);
  return env;
}

// Starts a sample of the task, with no frames yet. Null if the task is not in scope.
static __always_inline struct wick_env* begin_sample(void) {
  return begin_sample_of(0);
}

// With no program, and in a worker that the kernel lends to one, the kernel's frames are all.
static __always_inline int has_user_stack(const struct wick_env* env) {
  struct task_struct* task = sampled_task();
  return env->mm && !(BPF_CORE_READ(task, flags) & PF_IO_WORKER);
}
