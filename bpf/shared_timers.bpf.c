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

// By CPU.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, __u64);
} wick_ticks SEC(".maps");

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

SEC("perf_event")
int wick_relay_1(void* event) {
  const __u32 only = 0;
  const __u32 cpu = bpf_get_smp_processor_id();
  const struct wick_relay_terms* terms = bpf_map_lookup_elem(&wick_terms, &only);
  __u64* ticks = bpf_map_lookup_elem(&wick_ticks, &cpu);
  if (!terms || !ticks) return 0;
  ++*ticks;
  struct pid* pid = current_pid();
  if (!pid || BPF_CORE_READ(pid, level) < terms->level) return 0;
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
