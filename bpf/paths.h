// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the path of a file or a cgroup into env->path. A short-lived process is gone before the
// agent could ask /proc for either.
#pragma once

#include "scope.h"

#define MAX_PATH_STEPS 48

static __always_inline int append_name(struct wick_env* env, const void* name) {
  __u64 size = env->path.size;
  barrier_var(size);
  if (size >= WICK_PATH_BYTES) return 0;
  const long added = bpf_probe_read_kernel_str(&env->path.text[size], sizeof env->path_slack, name);
  if (added <= 0 || size + added > WICK_PATH_BYTES) return 0;
  env->path.size = size + added;
  return 1;
}

// One step towards the current task's root. Zero when there is no further step.
__noinline int climb_directory(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct dentry* dentry = env->cursor.dentry;
  struct mount* mount = env->cursor.mount;
  struct task_struct* task = sampled_task();
  struct dentry* parent = BPF_CORE_READ(dentry, d_parent);
  struct mount* outer = BPF_CORE_READ(mount, mnt_parent);
  const int at_mount_root = dentry == BPF_CORE_READ(mount, mnt.mnt_root);

  if (dentry == BPF_CORE_READ(task, fs, root.dentry) || (at_mount_root && outer == mount)) {
    env->path.is_whole = 1;
    return 0;
  }
  if (at_mount_root) {
    env->cursor.dentry = BPF_CORE_READ(mount, mnt_mountpoint);
    env->cursor.mount = outer;
    return 1;
  }
  env->cursor.dentry = parent;
  return append_name(env, BPF_CORE_READ(dentry, d_name.name)) && parent != dentry;
}

static __always_inline void read_file_path(struct wick_env* env, __u64 file) {
  struct vfsmount* mount = BPF_CORE_READ((struct file*)file, f_path.mnt);
  env->cursor.mount = CONTAINER(mount, struct mount, mnt);
  env->cursor.dentry = BPF_CORE_READ((struct file*)file, f_path.dentry);
  env->path.size = 0;
  env->path.is_whole = 0;
  for (int step = 0; step < MAX_PATH_STEPS && climb_directory(); ++step) continue;
}

__noinline int climb_cgroup(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct cgroup* cgroup = env->cursor.cgroup;
  env->cursor.cgroup = cgroup ? parent_cgroup(cgroup) : 0;
  if (!env->cursor.cgroup) {
    env->path.is_whole = 1;
    return 0;
  }
  return append_name(env, BPF_CORE_READ(cgroup, kn, name));
}

__noinline int read_cgroup_path(__u32 hierarchy) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  find_cgroup(hierarchy);
  env->path.size = 0;
  env->path.is_whole = 0;
  for (int step = 0; step < MAX_CGROUP_DEPTH && climb_cgroup(); ++step) continue;
  return 0;
}

static __always_inline void copy_path(struct wick_path* into, const struct wick_env* env) {
  bpf_probe_read_kernel(into, sizeof *into, &env->path);
}
