// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The maps that every object shares, and the working state of the sample being taken. Each object
// has a `scratch` of its own, so that one's program may interrupt another's.
//
// docs/internals/bpf-budget.md says why the functions here take only scalars and meet in `scratch`.
#pragma once

#include "kernel_types.h"
#include "runtime/context/layout.h"
#include "runtime/layout.h"
#include "wick/abi.h"
#include "wick/moved_text.h"
#include "wick/table.h"

#define MAPLE_RANGE_PIVOTS 15
#define RECENT_MAPPINGS 8
#define REMEMBERED_PROCESSES 256
#define REMEMBERED_RULES 8192
#define REMEMBERED_OBJECTS 8192
#define STACK_COPY_BYTES 1536
#define HEAP_COPY_BYTES 384
#define ANNOUNCED_SLOTS 4096
#define CGROUP_SLOTS 1024
#define MENTIONED_SLOTS 16384
#define SAMPLE_WORDS 3328  // a per-CPU value can have 32 KiB

// For each CPU. An object whose programs can be preempted has several, and picks by thread id.
#ifndef SCRATCH_SLOTS
#define SCRATCH_SLOTS 1
#endif

// The kernel offers the helpers used here only to programs under the GPL.
char program_license[] SEC("license") = "GPL";

const volatile struct wick_settings settings = {};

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

struct remembered_mappings {
  __u64 digest;
  __u64 next;  // the one to replace
  struct known_mapping each[RECENT_MAPPINGS];
};

struct remembered_rule {
  struct wick_rule rule;
  __u64 digest;
};

// The part of the process's memory that is in wick_env::copied.
struct copy {
  __u64 start;
  __u64 size;
};

struct path_cursor {
  struct dentry* dentry;
  struct mount* mount;
  struct cgroup* cgroup;
};

struct wick_env {
  struct task_struct* task;  // only with LOOKS_AT_OTHER_TASKS
  __u64 users;               // only with several SCRATCH_SLOTS
  struct mm_struct* mm;
  struct wick_task_ids ids;
  __u32 wake_agent;
  __u64 late_budget_ns;  // see may_copy_stack
  __u64 process_digest;  // see announce_process
  __u32 mapping_changes;
  __u32 has_new_mappings;

  struct copy stack_copy;
  struct copy heap_copy;
  __u8 copied[STACK_COPY_BYTES + HEAP_COPY_BYTES];

  struct area area;
  struct area hole;  // see look_up_code, for these three
  struct wick_neighbour below, above;
  struct file* file_above;
  __u64 tree_node;
  __u64 tree_last;
  __u64 leaf_last;
  const __u64* leaf_slots;
  __u64 tree_pivots[MAPLE_RANGE_PIVOTS];
  struct remembered_mappings recent;
  struct wick_chunk_key chunk_key;
  struct wick_chunk chunk;
  struct wick_code code;
  __u64 text[WICK_TEXT_WORDS];
  __u64 asked_address;  // see wick_runtime_step
  struct wick_late_walk_record late;
  struct wick_runtime runtime;
  struct wick_text_record runtime_text;
  struct wick_context_layout context;

  struct path_cursor cursor;
  struct wick_path path;
  char path_slack[256];  // lets the verifier accept a name written at any offset in `path`
  struct wick_file_key file_key;

  struct wick_sample_record sample;
  __u64 words[SAMPLE_WORDS];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, SCRATCH_SLOTS);
  __type(key, __u32);
  __type(value, struct wick_env);
} scratch SEC(".maps");

// The agent sets the size.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} lost_samples SEC(".maps");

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

// Likewise for cgroups.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, CGROUP_SLOTS);
  __type(key, __u32);
  __type(value, __u64);
} seen_cgroups SEC(".maps");

// Likewise for wick_mention and wick_text.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, MENTIONED_SLOTS);
  __type(key, __u32);
  __type(value, __u64);
} mentioned SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, REMEMBERED_RULES);
  __type(key, __u32);
  __type(value, struct remembered_rule);
} remembered_rules SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, REMEMBERED_OBJECTS);
  __type(key, __u32);
  __type(value, __u64);
} remembered_objects SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, REMEMBERED_PROCESSES);
  __type(key, __u32);
  __type(value, struct remembered_mappings);
} remembered_mappings SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, WICK_MAX_RUNTIME_PROCESSES);
  __type(key, struct wick_process_key);
  __type(value, struct wick_runtime);
} process_runtimes SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_CONTEXT_PROCESSES);
  __type(key, struct wick_process_key);
  __type(value, struct wick_context_layout);
} process_contexts SEC(".maps");

// By file id: the layout that every process with that runtime has.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_RUNTIME_FILES);
  __type(key, __u32);
  __type(value, struct wick_runtime);
} file_runtimes SEC(".maps");

// By wick_generated_key.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, WICK_MAX_GENERATED_RULES);
  __type(key, __u64);
  __type(value, struct wick_rule);
} generated_rules SEC(".maps");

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

static __always_inline __u32 scratch_slot(void) {
  return SCRATCH_SLOTS > 1 ? (__u32)bpf_get_current_pid_tgid() % SCRATCH_SLOTS : 0;
}

static __always_inline struct wick_env* get_env(void) {
  const __u32 slot = scratch_slot();
  return bpf_map_lookup_elem(&scratch, &slot);
}

// An object that defines LOOKS_AT_OTHER_TASKS can read all of a task but its user memory.
#ifdef LOOKS_AT_OTHER_TASKS
static __always_inline struct task_struct* sampled_task(void) {
  const struct wick_env* env = get_env();
  return env ? env->task : 0;
}

// The helper takes only a task that the verifier can vouch for, but every stack has them at the
// same place. A pointer read back from memory is a plain number.
static __always_inline const void* registers_by_helper(struct task_struct* task) {
  struct task_struct* own = bpf_get_current_task_btf();
  const __u64 registers = bpf_task_pt_regs(own);
  return BPF_CORE_READ(task, stack) +
         (read_kernel_word(&registers) - (__u64)BPF_CORE_READ(own, stack));
}
#else
static __always_inline struct task_struct* sampled_task(void) {
  return (struct task_struct*)bpf_get_current_task();
}

static __always_inline const void* registers_by_helper(struct task_struct* task) {
  return (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
}
#endif

static __always_inline struct wick_header header(__u8 type) {
  const __u32 cpu = bpf_get_smp_processor_id();
  return (struct wick_header){type, settings.source, cpu * SCRATCH_SLOTS + scratch_slot()};
}

static __always_inline void count_lost_sample(void) {
  const __u32 only = 0;
  __u64* count = bpf_map_lookup_elem(&lost_samples, &only);
  if (count) __sync_fetch_and_add(count, 1);
}

WICK_INLINE __u32 wick_random(void) {
  return bpf_get_prandom_u32();
}

static __always_inline __u64 mix(__u64 digest, __u64 value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15ULL;
  return digest ^ digest >> 32;
}

static __always_inline __u64 words_used(const struct wick_env* env) {
  __u64 words = env->sample.kernel_frames + env->sample.user_words;
  barrier_var(words);
  return words;
}

static __always_inline int has_room_for_step(const struct wick_env* env) {
  return words_used(env) + WICK_MAX_STEP_WORDS <= SAMPLE_WORDS;
}

static __always_inline int ring_is_fuller_than(__u32 quarters) {
  return bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) > settings.ring_bytes / 4 * quarters;
}
