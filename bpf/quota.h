// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Tells the agent how long a CPU quota has held a sampled process's cgroup. It looks about once a
// second, and is silent while nothing changes.
#pragma once

#include "process.h"
#include "recall.h"

#define QUOTA_LOOK_BITS 30
#define MAX_GROUP_LEVELS 8
#define NO_QUOTA (~0ULL)

static __always_inline void send_quota(struct wick_env* env, struct task_group* group) {
  const __u64 throttled_ns = BPF_CORE_READ(group, cfs_bandwidth.throttled_time);
  const __u64 id = BPF_CORE_READ(group, css.cgroup, kn, id);
  if (wick_recall(env, id, throttled_ns)) return;
  struct wick_quota_record* record = bpf_ringbuf_reserve(&records, sizeof *record, 0);
  if (!record) return;
  record->header = header(WICK_RECORD_QUOTA);
  record->tid = env->sample.tid;
  record->process = env->sample.process;
  __builtin_memcpy(record->name, env->sample.name, sizeof record->name);
  record->boot_ns = env->sample.boot_ns;
  record->group = id;
  record->quota_ns = BPF_CORE_READ(group, cfs_bandwidth.quota);
  record->period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
  record->throttled_ns = throttled_ns;
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  wick_remember(env, id, throttled_ns, 1);
}

// After a sample.
__noinline int report_quota(void) {
  struct wick_env* env = get_env();
  if (!env || !bpf_core_field_exists(struct cfs_bandwidth, throttled_time)) return 0;
  const __u64 second = env->sample.boot_ns >> QUOTA_LOOK_BITS;
  if (wick_recall(env, NO_QUOTA, second)) return 0;
  wick_remember(env, NO_QUOTA, second, 1);
  struct task_struct* task = sampled_task();
  struct task_group* group = BPF_CORE_READ(task, sched_task_group);
  for (int level = 0; level < MAX_GROUP_LEVELS && group; ++level) {
    if (BPF_CORE_READ(group, cfs_bandwidth.quota) != NO_QUOTA) send_quota(env, group);
    group = BPF_CORE_READ(group, parent);
  }
  return 0;
}
