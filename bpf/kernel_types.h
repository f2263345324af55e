// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The kernel's fields that Wick reads. libbpf finds their offsets in the running kernel's BTF; a
// name with ___suffix is another version's spelling of the same struct.
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define VM_HUGETLB 0x400000
#define AT_EXECFN 31
#define I_CTIME_QUERIED 0x80000000u

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
  struct list_head* next;
};

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct kernfs_node {
  const char* name;
  __u64 id;
};

struct cgroup_root {
  int hierarchy_id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
  struct cgroup_root* root;
};

struct cgrp_cset_link {
  struct cgroup* cgrp;
  struct list_head cgrp_link;
};

struct css_set {
  struct cgroup_subsys_state* subsys[1];
  struct cgroup* dfl_cgrp;
  struct list_head cgrp_links;
};

struct super_block {
  __u32 s_dev;
};

struct timespec64 {
  __s64 tv_sec;
  long tv_nsec;
};

struct inode {
  unsigned long i_ino;
  __s64 i_size;
  struct super_block* i_sb;
  __s64 i_mtime_sec;
  __u32 i_mtime_nsec;
  __s64 i_ctime_sec;
  __u32 i_ctime_nsec;
};

struct inode___before_6_11 {
  struct timespec64 __i_mtime;
  struct timespec64 __i_ctime;
};

struct inode___before_6_7 {
  struct timespec64 i_mtime;
};

struct inode___before_6_6 {
  struct timespec64 i_ctime;
};

struct qstr {
  const unsigned char* name;
};

struct dentry {
  struct dentry* d_parent;
  struct qstr d_name;
};

struct vfsmount {
  struct dentry* mnt_root;
};

struct mount {
  struct mount* mnt_parent;
  struct dentry* mnt_mountpoint;
  struct vfsmount mnt;
};

struct path {
  struct vfsmount* mnt;
  struct dentry* dentry;
};

struct file {
  struct path f_path;
  struct inode* f_inode;
};

struct fs_struct {
  struct path root;
};

struct maple_tree {
  void* ma_root;
};

struct maple_range_64 {
  unsigned long pivot[15];
  void* slot[16];
};

struct maple_arange_64 {
  unsigned long pivot[9];
  void* slot[10];
};

typedef struct {
  void* vdso;
} mm_context_t;

typedef struct seqcount {
  unsigned int sequence;
} seqcount_t;

struct mm_struct {
  struct maple_tree mm_mt;
  seqcount_t mm_lock_seq;
  int map_count;
  unsigned long end_code;
  unsigned long start_stack;
  unsigned long saved_auxv[1];
  mm_context_t context;
  struct file* exe_file;
};

struct mm_struct___before_6_14 {
  int mm_lock_seq;
};

struct vm_area_struct {
  unsigned long vm_start;
  unsigned long vm_end;
  unsigned long vm_flags;
  unsigned long vm_pgoff;
  struct mm_struct* vm_mm;
  struct file* vm_file;
};

struct rb_node {
  struct rb_node* rb_right;
  struct rb_node* rb_left;
};

struct rb_root {
  struct rb_node* rb_node;
};

struct mm_struct___before_6_1 {
  struct rb_root mm_rb;
};

struct vm_area_struct___before_6_1 {
  struct rb_node vm_rb;
};

struct thread_struct {
  unsigned long fsbase;
};

struct cfs_rq {
  int throttle_count;
};

struct sched_entity {
  struct cfs_rq* cfs_rq;
};

struct cfs_bandwidth {
  __s64 period;
  __u64 quota;
  __u64 throttled_time;
};

struct task_group {
  struct cgroup_subsys_state css;
  struct task_group* parent;
  struct cfs_bandwidth cfs_bandwidth;
};

struct task_struct {
  struct sched_entity se;
  struct task_group* sched_task_group;
  _Bool throttled;
  struct signal_struct* signal;
  struct sighand_struct* sighand;
  void* stack;
  unsigned int __state;
  unsigned int flags;
  int on_cpu;
  int pid;
  unsigned long nvcsw;
  unsigned long nivcsw;
  struct mm_struct* mm;
  struct task_struct* real_parent;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  __u64 start_time;
  __u64 self_exec_id;
  char comm[16];
  struct fs_struct* fs;
  struct css_set* cgroups;
  unsigned long sas_ss_sp;
  unsigned long sas_ss_size;
  struct thread_struct thread;
};

struct task_struct___before_5_14 {
  long state;
};

#pragma clang attribute pop

#define FIELD_OFFSET(type, field) __builtin_preserve_field_info(((type*)0)->field, 0)
#define CONTAINER(pointer, type, field) ((type*)((char*)(pointer) - FIELD_OFFSET(type, field)))

static __always_inline __u64 read_kernel_word(const void* address) {
  __u64 word;
  bpf_probe_read_kernel(&word, sizeof word, address);
  return word;
}
