// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Passes each tick of a node's timers to the agent of the pod that it interrupted.

#include "wick/shared_timers.h"

#include "kernel_types.h"

char program_license[] SEC("license") = "GPL";

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct wick_relay_terms);
} wick_terms SEC(".maps");

// The group's map of timers, which is known only once this object is loaded.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __uint(key_size, 4);
  __uint(value_size, 4);
} wick_joined SEC(".maps");

// By PID namespace: its agent's wick_seat.
struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, WICK_RELAY_SEATS);
  __type(key, __u32);
  __type(value, __u32);
} wick_seats SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, WICK_OWN_SLOTS);
  __type(key, __u32);
  __type(value, __u32);
} wick_own SEC(".maps");

// For a constant, the kernel would patch the jump. Before Linux 6.7 that can race with unloading.
volatile __u32 sampler_slot = WICK_OWN_SAMPLER;

static __always_inline struct pid* current_pid(void) {
  struct task_struct* task = (void*)bpf_get_current_task();
  return BPF_CORE_READ(task, thread_pid);
}

SEC("raw_tp")
int wick_level(void* context) {
  struct pid* pid = current_pid();
  return BPF_CORE_READ(pid, level);
}

// The low bits of the time for which this CPU's timer has run. A map gives no descriptor back.
SEC("raw_tp")
int wick_clock(void* context) {
  const __u32 only = 0;
  void* timers = bpf_map_lookup_elem(&wick_joined, &only);
  return timers ? bpf_perf_event_read(timers, BPF_F_CURRENT_CPU) : 0;
}

SEC("perf_event")
int wick_relay_1(void* event) {
  const __u32 only = 0;
  const struct wick_relay_terms* terms = bpf_map_lookup_elem(&wick_terms, &only);
  struct pid* pid = current_pid();
  if (!terms || !pid || BPF_CORE_READ(pid, level) < terms->level) return 0;
  const struct upid* number = (void*)pid + FIELD_OFFSET(struct pid, numbers) +
                              (__u64)terms->level * bpf_core_type_size(struct upid);
  bpf_tail_call(event, &wick_seats, BPF_CORE_READ(number, ns, ns.inum) - WICK_FIRST_NAMESPACE);
  return 0;
}

// With this step between, the seat of an agent that was killed keeps neither its sampler nor its
// tables in the kernel.
SEC("perf_event")
int wick_seat(void* event) {
  bpf_tail_call(event, &wick_own, sampler_slot);
  return 0;
}
