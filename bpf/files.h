// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Identifies mapped files, and tells the agent about each one once.
#pragma once

#include "areas.h"
#include "paths.h"

static __always_inline __u64 modified_ns(struct inode* inode) {
  __u64 seconds = 0;
  __u64 nanoseconds = 0;
  if (bpf_core_field_exists(struct inode, i_mtime_sec)) {
    seconds = BPF_CORE_READ(inode, i_mtime_sec);
    nanoseconds = BPF_CORE_READ(inode, i_mtime_nsec);
  } else if (bpf_core_field_exists(struct inode___before_6_11, __i_mtime)) {
    seconds = BPF_CORE_READ((struct inode___before_6_11*)inode, __i_mtime.tv_sec);
    nanoseconds = BPF_CORE_READ((struct inode___before_6_11*)inode, __i_mtime.tv_nsec);
  } else {
    seconds = BPF_CORE_READ((struct inode___before_6_7*)inode, i_mtime.tv_sec);
    nanoseconds = BPF_CORE_READ((struct inode___before_6_7*)inode, i_mtime.tv_nsec);
  }
  return seconds * 1000000000 + nanoseconds;
}

static __always_inline __u64 changed_ns(struct inode* inode) {
  __u64 seconds = 0;
  __u64 nanoseconds = 0;
  if (bpf_core_field_exists(struct inode, i_ctime_sec)) {
    seconds = BPF_CORE_READ(inode, i_ctime_sec);
    // From Linux 6.13 a stat sets this flag.
    nanoseconds = BPF_CORE_READ(inode, i_ctime_nsec) & ~I_CTIME_QUERIED;
  } else if (bpf_core_field_exists(struct inode___before_6_11, __i_ctime)) {
    seconds = BPF_CORE_READ((struct inode___before_6_11*)inode, __i_ctime.tv_sec);
    nanoseconds = BPF_CORE_READ((struct inode___before_6_11*)inode, __i_ctime.tv_nsec);
  } else {
    seconds = BPF_CORE_READ((struct inode___before_6_6*)inode, i_ctime.tv_sec);
    nanoseconds = BPF_CORE_READ((struct inode___before_6_6*)inode, i_ctime.tv_nsec);
  }
  return seconds * 1000000000 + nanoseconds;
}

static __always_inline void identify_file(struct wick_env* env, struct file* file) {
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  // One at a time, so that none waits on the stack for the others.
  struct wick_file_key* key = &env->file_key;
  key->inode = BPF_CORE_READ(inode, i_ino);
  key->size = BPF_CORE_READ(inode, i_size);
  key->modified_ns = modified_ns(inode);
  key->changed_ns = changed_ns(inode);
  key->device = BPF_CORE_READ(inode, i_sb, s_dev);
  key->is_vdso = 0;
}

// Sets env->file_key for env->area. Zero if no file holds that area's code.
static __always_inline int identify_area(struct wick_env* env) {
  if (has_private_file(&env->area)) {
    identify_file(env, env->area.file);
    return 1;
  }
  struct mm_struct* mm = env->mm;
  const int is_vdso = env->area.start == (__u64)BPF_CORE_READ(mm, context.vdso);
  env->file_key = (struct wick_file_key){.is_vdso = is_vdso};
  // As in wick_mapping.
  env->area.file_offset = (env->area.flags & VM_MAYSHARE) != 0;
  return is_vdso;
}

// `file` must be the one that env->file_key describes.
__noinline int announce_file(__u64 file) {
  struct wick_env* env = get_env();
  if (!env || !file) return 0;
  const struct wick_file* known = bpf_map_lookup_elem(&files, &env->file_key);
  // An interpreter is labelled by its command line, which ends with it.
  if (known && known->holds_runtime) env->wake_agent = 1;
  if (known && known->holds_context && settings.reads_context &&
      !bpf_map_lookup_elem(&process_contexts, &env->sample.process)) {
    env->wake_agent = 1;
  }
  if (known) return 0;
  read_file_path(env, file);
  struct wick_file_record* record = bpf_ringbuf_reserve(&records, sizeof *record, 0);
  if (!record) return 0;
  record->header = header(WICK_RECORD_FILE);
  record->key = env->file_key;
  copy_path(&record->path, env);
  // Before the record is visible, so that the agent cannot forget the file and leave this behind.
  const struct wick_file placeholder = {};
  bpf_map_update_elem(&files, &env->file_key, &placeholder, BPF_NOEXIST);
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  // The file may be deleted soon, and then only its process can lead the agent to it.
  env->wake_agent = 1;
  return 0;
}
