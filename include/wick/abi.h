// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the BPF program and the agent say to each other. Both are built from one tree, so this is
// not a stable interface.
#pragma once

#include "wick/walk_state.h"

#define WICK_MAX_KERNEL_FRAMES 127
#define WICK_MAX_FILES 4096
#define WICK_MAX_RUNTIME_FILES 256
#define WICK_MAX_RUNTIME_PROCESSES 2048
#define WICK_MAX_CONTEXT_PROCESSES 1024
#define WICK_MAX_GENERATED_RULES 2048
#define WICK_MAX_SEEDED_PROCESSES 32768
#define WICK_MAX_THREADS 32768
#define WICK_WAIT_SLOTS 8192
#define WICK_PID_LIMIT (1 << 22)  // PID_MAX_LIMIT
#define WICK_PAGE_BYTES 4096      // the smallest that a kernel has
#define WICK_NAME_BYTES 16        // TASK_COMM_LEN
#define WICK_PATH_BYTES 1024

// A process that is being sampled is described again after at most 2^this nanoseconds, or 17 s.
#define WICK_ANNOUNCE_PERIOD_BITS 34

// The agent drains this often while samples of runtimes arrive. After a longer lull one wakes it.
#define WICK_RUNTIME_LULL_NS 1000000000ULL

enum wick_scope_kind { WICK_SCOPE_NAMESPACE, WICK_SCOPE_PROCESSES, WICK_SCOPE_CGROUP };

struct wick_settings {
  __u64 scope_cgroup_id;
  __u32 scope_hierarchy;    // as numbered in /proc/self/cgroup
  __u32 systemd_hierarchy;  // likewise; 0 unless cgroup v1 has one for systemd
  __u32 scope_kind;
  __u32 pid_namespace;  // its inode number
  __u32 ring_bytes;
  __u32 page_bytes;
  __u32 source;  // which object this is; the CPU timer's is 0
  __u16 reads_context;
  __u16 records_events;
};

// A file as the kernel sees it. All zeros is no file.
struct wick_file_key {
  __u64 inode;
  __u64 size;
  __u64 modified_ns;
  __u64 changed_ns;  // ctime: a rewrite moves it, but so does a rename, a link or a chmod
  __u32 device;      // major << 20 | minor
  __u32 is_vdso;
};

struct wick_file {
  __u32 id;  // 0: announced, but the agent has not needed it yet
  __u16 has_tables;
  __u8 holds_runtime;
  __u8 holds_context;  // Go's labels, or a thread-context record
};

// Generated code is known by its address and its next bytes, so a rule does not outlive it.
#define WICK_TEXT_WORDS 2
WICK_INLINE __u64 wick_generated_key(__u64 address, const __u64* text) {
  __u64 key = (address ^ address >> 32) * 0x9e3779b97f4a7c15ULL;
  key = ((key ^ key >> 32) + text[0]) * 0x9e3779b97f4a7c15ULL;
  return (key ^ key >> 32) + text[1];
}

// Ids are those of the agent's PID namespace.
struct wick_process_key {
  __u64 start_ns;
  __u32 pid;
  __u32 exec_count;
};

// Where to look for a file under /proc.
struct wick_task_ids {
  __u32 pid;
  __u32 tid;
  __u32 parent_pid;
};

// Components from the last to the first, each ending in a NUL.
struct wick_path {
  __u32 size;
  __u32 is_whole;
  char text[WICK_PATH_BYTES];
};

enum wick_record_type {
  WICK_RECORD_SAMPLE,
  WICK_RECORD_PROCESS,
  WICK_RECORD_FILE,
  WICK_RECORD_TEXT,
  WICK_RECORD_QUOTA,
  // A sample with the status WICK_WALK_NEEDS_TABLE follows these three, from the same CPU.
  WICK_RECORD_LATE_WALK,
  WICK_RECORD_LATE_MAPPING,
  WICK_RECORD_LATE_PAGE,
  WICK_RECORD_PROBE,  // this and higher ones mean what the source's probe says
};

struct wick_header {
  __u8 type;
  __u8 source;
  __u16 cpu;
};

// Time off the CPU.
struct wick_wait_time {
  __u64 blocked_ns;
  __u64 queued_ns;     // ready to run
  __u64 throttled_ns;  // the part of that for which a CPU quota held it
};

#define WICK_WAIT_WEIGHT_ONE 256

enum wick_wait_flags {
  WICK_WAIT_IN_FUTEX = 1,
  WICK_WAIT_BEGINS = 2,     // only a user stack, for the thread's next sample
  WICK_WAIT_WAS_BEGUN = 4,  // that next sample, which has only kernel frames
  WICK_WAIT_MOVED_ON = 8,   // the thread's user stack is no longer that of the wait
};

struct wick_wait {
  struct wick_wait_time time;
  __u32 weight;  // how many such waits this one stands for, in WICK_WAIT_WEIGHT_ONE
  __u32 flags;
};

struct wick_wait_settings {
  __u64 period_ns;   // of waiting, for each sample; more when over the budget
  __u64 spacing_ns;  // the budget: between samples on one CPU, on average
  __u32 only_futexes;
  __u32 has_resume_hook;
};

// What leads to a thread's own data.
struct wick_thread {
  __u64 pointer;
  __u64 pthread;
  __u64 state;  // its goroutine, or perhaps the runtime's struct for it
};

struct wick_sample_record {
  struct wick_header header;
  __u8 status;
  __u8 kernel_frames;
  __u16 user_words;
  __u16 chain_words;  // the last of the user words
  __u8 chain_status;
  __u8 runtime_kind;
  __u32 tid;
  struct wick_process_key process;
  char name[WICK_NAME_BYTES];
  __u64 boot_ns;  // when it was taken
  __u64 value;    // these two are a probe's own
  __u64 tag;
  struct wick_wait wait;
  // These three only where context is read.
  char thread_name[WICK_NAME_BYTES];
  struct wick_thread thread;
  __u64 context_words;
  // Then the kernel's addresses and the user words, each from the leaf, and the notes of context.
};

// Precedes the first sample of a process, and the first after an exec or a change of cgroup.
struct wick_process_record {
  struct wick_header header;
  struct wick_task_ids ids;
  struct wick_process_key process;
  struct wick_file_key executable;  // none while the process is being loaded or torn down
  __u64 is_kernel_thread;
  char name[WICK_NAME_BYTES];
  char started_as[256];  // the path that execve was given
  __u64 started_as_at;   // or where the process has it, if the kernel could not read it there
  struct wick_path unified_cgroup;
  struct wick_path systemd_cgroup;
};

// Precedes the first mention of a file. The process may be gone before the agent can ask it.
struct wick_file_record {
  struct wick_header header;
  __u32 unused;
  struct wick_file_key key;
  struct wick_path path;
};

// Precedes the first mention of a runtime's text in each period of 2^this nanoseconds, or 69 s.
#define WICK_TEXT_PERIOD_BITS 36
struct wick_text_record {
  struct wick_header header;
  __u32 period;
  __u64 word;                           // as from wick_text
  __u64 text[WICK_MAX_TEXT_BYTES / 8];  // the record ends with its NUL
};

struct wick_late_walk_record {
  struct wick_header header;
  struct wick_task_ids ids;
  __u32 has_stack;    // 0: over the budget for late samples
  __u32 stack_words;  // how many the sample holds already
  struct wick_walk walk;
};

struct wick_mapping {
  __u64 start;
  __u64 end;
  __u64 file_offset;  // with no file, 1 if the memory is shared
  struct wick_file_key file;
};

struct wick_late_mapping_record {
  struct wick_header header;
  __u32 unused;
  struct wick_mapping mapping;
};

struct wick_late_page_record {
  struct wick_header header;
  __u32 size;
  __u64 address;
  __u8 bytes[WICK_PAGE_BYTES];
};

// What a census is to do.
struct wick_census_order {
  __u32 wants_stacks;
  __u32 claims_waits;
  __u32 starts_clocks;  // of every thread that is asleep already, all at one time
};

// A census gives one for each thread.
struct wick_thread_record {
  struct wick_process_key process;
  struct wick_task_ids ids;
  __u8 is_running;
  __u8 is_in_futex;
  __u8 is_walked;  // it has not run since the agent last walked its stack
  __u8 has_start;  // a wick_thread_start follows
  __u64 switches;  // off a CPU, so far
  struct wick_wait_time
      waited;  // so far; if the thread is walked, this is now the agent's to count
  char name[WICK_NAME_BYTES];
  char thread_name[WICK_NAME_BYTES];
};

struct wick_thread_start {
  __u32 status;  // WICK_WALK_MORE if there is a user stack to walk
  __u32 kernel_frames;
  __u64 kernel[WICK_MAX_KERNEL_FRAMES];
  __u64 first_frame;  // the main thread's; the arguments and the environment lie above it
  struct wick_walk walk;
};

// The `tag` of a sample of a process's end, unless that is the number of the signal.
#define WICK_OUT_OF_MEMORY 64

// The counters of a cgroup with a CPU quota, as a process in it was being sampled.
struct wick_quota_record {
  struct wick_header header;
  __u32 tid;
  struct wick_process_key process;
  char name[WICK_NAME_BYTES];
  __u64 boot_ns;
  __u64 group;
  __u64 quota_ns;
  __u64 period_ns;
  __u64 throttled_ns;
};

#ifndef __cplusplus
#define static_assert _Static_assert
#endif
static_assert(sizeof(struct wick_rule) == 16, "tables are laid out in 16-byte rules");
static_assert(sizeof(struct wick_file_key) == 40, "a key has no padding");
static_assert(sizeof(struct wick_process_key) == 16, "a key has no padding");
static_assert(sizeof(struct wick_sample_record) == 152, "frames follow, aligned");
static_assert(sizeof(struct wick_process_record) == 2424, "both compilers agree");
static_assert(sizeof(struct wick_thread_record) == 96, "both compilers agree");
static_assert(sizeof(struct wick_file_record) == 1080, "both compilers agree");
static_assert(sizeof(struct wick_late_walk_record) == (WICK_ARM64 ? 408 : 264),
              "both compilers agree");
static_assert(sizeof(struct wick_late_mapping_record) == 72, "both compilers agree");
static_assert(sizeof(struct wick_late_page_record) == 4112, "both compilers agree");
