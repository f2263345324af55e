// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Every map, and the working state of the sample being taken.
//
// Loop bodies are global functions, which the verifier checks once instead of once per round.
// Before Linux 5.12 those take only scalars, so they meet in the per-CPU `scratch`.
#pragma once

#include "kernel_types.h"
#include "wick/abi.h"
#include "wick/table.h"

#define RECENT_MAPPINGS 4
#define ANNOUNCED_SLOTS 4096
#define SAMPLE_WORDS 1024

const volatile struct wick_settings settings = {};
struct wick_counters counters = {};

// One of the kernel's memory areas, as found by look_up_area.
struct area {
  __u64 start;
  __u64 end;
  __u64 flags;
  __u64 file_offset;
  struct file* file;
  __u64 next;  // where to look for the one after it; 0 at the end
};

struct known_mapping {
  __u64 start;
  __u64 end;
  __u64 file_offset;
  struct wick_file file;  // id 0: anonymous
};

struct path_cursor {
  struct dentry* dentry;
  struct mount* mount;
  struct cgroup* cgroup;
};

struct wick_env {
  struct mm_struct* mm;
  struct wick_task_ids ids;
  __u32 wake_agent;
  __u64 late_budget_ns;  // see may_copy_stack

  struct area area;
  __u64 tree_node;
  __u64 tree_last;
  struct known_mapping recent[RECENT_MAPPINGS];
  __u32 recent_next;
  struct wick_chunk_key chunk_key;
  struct wick_chunk chunk;
  struct wick_code code;
  struct wick_late_walk_record late;

  struct path_cursor cursor;
  struct wick_path path;
  char path_slack[256];  // lets the verifier accept a name written at any offset in `path`
  struct wick_file_key file_key;

  struct wick_sample_record sample;
  __u64 words[SAMPLE_WORDS];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct wick_env);
} scratch SEC(".maps");

// The agent sets the size.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_FILES);
  __type(key, struct wick_file_key);
  __type(value, struct wick_file);
} files SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_CHUNKS);
  __type(key, struct wick_chunk_key);
  __type(value, struct wick_chunk);
} chunks SEC(".maps");

struct segment_map {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(union wick_segment));
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, WICK_MAX_SEGMENTS);
  __type(key, __u32);
  __array(values, struct segment_map);
} segments SEC(".maps");

// A digest of what was last announced, by pid. A collision only repeats an announcement, and
// nothing needs cleaning up when a process ends.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, ANNOUNCED_SLOTS);
  __type(key, __u32);
  __type(value, __u64);
} announced SEC(".maps");

// Processes that were in scope when the agent started. The agent sets the size.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u32);
  __type(value, __u8);
} seeded SEC(".maps");

// One bit per process id, set for those that the scope has forked since. The agent sets the size.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, __u64);
} descendants SEC(".maps");

static __always_inline struct wick_env* get_env(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&scratch, &only);
}

static __always_inline struct wick_header header(enum wick_record_type type) {
  return (struct wick_header){.type = type, .cpu = bpf_get_smp_processor_id()};
}

static __always_inline int ring_is_fuller_than(__u32 quarters) {
  return bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) > settings.ring_bytes / 4 * quarters;
}
