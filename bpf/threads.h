// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Each thread's present wait. The scheduler's hooks keep it, and a census takes from it.
#pragma once

#include "arch.h"

#define SYSCALL_FUTEX_WAITV 449
#define SYSCALL_FUTEX_WAIT 455

struct thread_wait {
  __u64 since;         // the start of what has not been reported; 0 while the thread runs
  __u64 ready_at;      // 0 while it is blocked
  __u64 is_throttled;  // as it became ready
  __u32 user_sp;       // its low half as the wait began, before Linux 6.16; else 0
  __u32 weight;        // if it was decided as the wait began whether to sample it; else 0
};

struct wait_slot {
  __u32 tid;
  __u32 has_overflow;
  struct thread_wait wait;
};

// Both go by the thread's id in the first PID namespace, and the agent sets their sizes. A switch
// takes three lookups, and only an array's need no call, so the hash table has just the threads
// whose slot was taken. Two threads that take a slot at once may lose one wait.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, struct wait_slot);
} wait_slots SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u32);
  __type(value, struct thread_wait);
} overflow_waits SEC(".maps");

static __always_inline struct wait_slot* wait_slot_of(__u32 id) {
  const __u32 index = id % WICK_WAIT_SLOTS;
  return bpf_map_lookup_elem(&wait_slots, &index);
}

static __always_inline struct thread_wait* find_wait(__u32 id) {
  struct wait_slot* slot = wait_slot_of(id);
  if (!slot || id == 0) return 0;
  if (slot->tid == id) return &slot->wait;
  return slot->has_overflow ? bpf_map_lookup_elem(&overflow_waits, &id) : 0;
}

// For a thread that has none. Zero if there is no room.
static __always_inline int add_wait(__u32 id, const struct thread_wait* first) {
  struct wait_slot* slot = wait_slot_of(id);
  if (!slot) return 0;
  if (slot->tid == 0) {
    slot->wait = *first;
    slot->tid = id;
    return 1;
  }
  slot->has_overflow = 1;
  return bpf_map_update_elem(&overflow_waits, &id, first, BPF_ANY) == 0;
}

static __always_inline void remove_wait(__u32 id) {
  struct wait_slot* slot = wait_slot_of(id);
  if (slot && slot->tid == id) slot->tid = 0;
  if (slot && slot->has_overflow) bpf_map_delete_elem(&overflow_waits, &id);
}

static __always_inline struct wick_wait_time unreported_time(const struct thread_wait* wait,
                                                             __u64 now) {
  // Another CPU may be changing either.
  const __u64 since = *(volatile __u64*)&wait->since;
  __u64 ready_at = *(volatile __u64*)&wait->ready_at;
  if (since == 0 || since > now) return (struct wick_wait_time){};
  if (ready_at == 0 || ready_at > now) ready_at = now;
  if (ready_at < since) ready_at = since;
  return (struct wick_wait_time){ready_at - since, now - ready_at};
}

// From Linux 6.18 each task is held by itself, as it returns to user space.
static __always_inline int is_throttled(struct task_struct* task) {
  if (bpf_core_field_exists(task->throttled)) return BPF_CORE_READ(task, throttled);
  return bpf_core_field_exists(struct cfs_rq, throttle_count) &&
         BPF_CORE_READ(task, se.cfs_rq, throttle_count) > 0;
}

static __always_inline __u64 switches_of(struct task_struct* task) {
  return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

// 0 for a task that is running or ready to.
static __always_inline __u32 state_of(struct task_struct* task) {
  if (bpf_core_field_exists(task->__state)) return BPF_CORE_READ(task, __state);
  return BPF_CORE_READ((struct task_struct___before_5_14*)task, state);
}

static __always_inline int is_futex_call(int call) {
  return call == SYSCALL_FUTEX || call == SYSCALL_FUTEX_WAITV || call == SYSCALL_FUTEX_WAIT;
}
