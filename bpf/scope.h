// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Which processes may be looked at. Nothing else of a task is read until it has passed here.
#pragma once

#include "maps.h"

#define MAX_PID_NAMESPACE_LEVEL 32
#define MAX_CGROUP_HIERARCHIES 20
#define MAX_CGROUP_DEPTH 32

// The task's id in the agent's PID namespace, or 0 if it has none there.
__noinline int local_id(__u64 task) {
  struct pid* pid = BPF_CORE_READ((struct task_struct*)task, thread_pid);
  if (!pid) return 0;
  __u64 deepest = BPF_CORE_READ(pid, level);
  const char* numbers = (char*)pid + FIELD_OFFSET(struct pid, numbers);
  for (__u64 level = 0; level <= MAX_PID_NAMESPACE_LEVEL; ++level) {
    // Linux 6.1 cannot see the bound once the compiler has merged these two.
    barrier_var(deepest);
    if (level > deepest) break;
    const struct upid* number = (void*)(numbers + level * bpf_core_type_size(struct upid));
    if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace) {
      return BPF_CORE_READ(number, nr);
    }
  }
  return 0;
}

static __always_inline __u32 local_pid(struct task_struct* task) {
  return local_id((__u64)BPF_CORE_READ(task, group_leader));
}

// Leaves the current task's cgroup in that hierarchy, or null, in the cursor.
__noinline int find_cgroup(__u32 hierarchy) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct task_struct* task = sampled_task();
  struct css_set* set = BPF_CORE_READ(task, cgroups);
  env->cursor.cgroup = hierarchy == 0 ? BPF_CORE_READ(set, dfl_cgrp) : 0;
  if (hierarchy == 0) return 0;

  struct list_head* head = (void*)set + FIELD_OFFSET(struct css_set, cgrp_links);
  struct list_head* entry = head;
  for (int i = 0; i < MAX_CGROUP_HIERARCHIES; ++i) {
    entry = BPF_CORE_READ(entry, next);
    if (!entry || entry == head) break;
    struct cgrp_cset_link* link = CONTAINER(entry, struct cgrp_cset_link, cgrp_link);
    struct cgroup* cgroup = BPF_CORE_READ(link, cgrp);
    if ((__u32)BPF_CORE_READ(cgroup, root, hierarchy_id) == hierarchy) {
      env->cursor.cgroup = cgroup;
      break;
    }
  }
  return 0;
}

static __always_inline struct cgroup* parent_cgroup(struct cgroup* cgroup) {
  struct cgroup_subsys_state* parent = BPF_CORE_READ(cgroup, self.parent);
  return parent ? BPF_CORE_READ(parent, cgroup) : 0;
}

__noinline int is_under_scope_cgroup(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  find_cgroup(settings.scope_hierarchy);
  struct cgroup* cgroup = env->cursor.cgroup;
  for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup; ++depth) {
    if (BPF_CORE_READ(cgroup, kn, id) == settings.scope_cgroup_id) return 1;
    cgroup = parent_cgroup(cgroup);
  }
  return 0;
}

static __always_inline __u64* descendant_word(__u32 pid) {
  const __u32 index = pid / 64;
  return bpf_map_lookup_elem(&descendants, &index);
}

static __always_inline int is_scope_process(__u32 pid) {
  const __u64* word = descendant_word(pid);
  return (word && (*word >> pid % 64 & 1)) || bpf_map_lookup_elem(&seeded, &pid);
}

static __always_inline int in_scope(__u32 pid) {
  if (pid == 0) return 0;
  if (settings.scope_kind == WICK_SCOPE_PROCESSES) return is_scope_process(pid);
  if (settings.scope_kind == WICK_SCOPE_CGROUP) return is_under_scope_cgroup();
  return 1;
}

// An id changes hands only at a fork, so settling it here makes an exit hook unnecessary.
static __always_inline void inherit_scope(struct task_struct* parent, struct task_struct* child) {
  const __u32 id = local_id((__u64)child);
  __u64* word = descendant_word(id);
  if (id == 0 || !word) return;
  const int is_process = BPF_CORE_READ(child, group_leader) == child;
  const int inherits = is_process && is_scope_process(local_pid(parent));
  if (!inherits) bpf_map_delete_elem(&seeded, &id);
  // Addition is the only atomic operation before Linux 5.12. Nobody else can change this bit now.
  const __u64 bit = 1ULL << id % 64;
  __sync_fetch_and_add(word, (inherits ? bit : 0) - (*word & bit));
}
