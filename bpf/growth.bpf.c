// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Samples the pages that a process gains. The page allocator says how large a page is but not what
// it is for, and the count of resident pages says what grew but not by how much. So a page is
// picked as it is allocated, and counts if the same entry into the kernel then changes that count.

#include "sample.h"
#include "wick/stratified.h"

#define GFP_MOVABLE 0x8  // pages for processes and the page cache
#define GFP_ZERO 0x100
#define MM_ANONPAGES 1
#define MM_SHMEMPAGES 3
#define PAGE_MAPPING_ANON 1

// One sample in 64 KiB. Each 128 samples over 200 a second on a CPU double that, up to 64 MiB.
#define LEAST_STRATUM_BYTES 65536ULL
#define MAX_DOUBLINGS 10
#define SAMPLE_COST_NS 5000000ULL
#define DOUBLING_NS (128 * SAMPLE_COST_NS)

#define PICKED_SLOTS 4096
#define ENTRY_WORDS 21  // of the saved registers: a system call's number and arguments at least

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct page {
  void* mapping;
};

struct task_struct___before_6_2 {
  struct task_rss_stat {
    int events;
  } rss_stat;
};

#pragma clang attribute pop

struct throttle {
  struct wick_strata all;
  struct wick_strata thinned;
  __u64 throttle_clock_ns;
};

struct picked_page {
  __u64 thread;  // 0: none
  __u64 entry;
  __u64 weight;
  struct page* page;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct throttle);
} throttles SEC(".maps");

// By thread id, since a thread may sleep and move while its page is cleared.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, PICKED_SLOTS);
  __type(key, __u32);
  __type(value, struct picked_page);
} picked_pages SEC(".maps");

static __always_inline struct throttle* get_throttle(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&throttles, &only);
}

static __always_inline struct picked_page* slot_of(__u64 thread) {
  const __u32 slot = (__u32)thread % PICKED_SLOTS;
  return bpf_map_lookup_elem(&picked_pages, &slot);
}

static __always_inline __u64 pick(struct throttle* throttle, __u64 bytes) {
  const __u64 weight = wick_sample_bytes(&throttle->all, bytes, LEAST_STRATUM_BYTES);
  if (weight == 0 || !in_scope(local_pid(sampled_task()))) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (throttle->throttle_clock_ns < now) throttle->throttle_clock_ns = now;
  __u64 doublings = (throttle->throttle_clock_ns - now) / DOUBLING_NS;
  if (doublings > MAX_DOUBLINGS) doublings = MAX_DOUBLINGS;
  return wick_sample_bytes(&throttle->thinned, weight, LEAST_STRATUM_BYTES << doublings);
}

// Tells one fault or system call from the next.
static __always_inline __u64 entry_digest(void) {
  const __u64* registers = saved_user_registers(sampled_task());
  __u64 digest = 0;
  for (int i = 0; i < ENTRY_WORDS; ++i) digest = mix(digest, read_kernel_word(&registers[i]));
  return digest;
}

// With no kernel frames, which would make the fault handler the leaf of every stack.
static __always_inline void sample_growth(__u64 weight) {
  struct wick_env* env = begin_sample();
  if (!env || !env->mm) return;
  env->sample.value = weight;
  finish_sample(env);
  struct throttle* throttle = get_throttle();
  if (throttle &&
      throttle->throttle_clock_ns < bpf_ktime_get_ns() + (MAX_DOUBLINGS + 1) * DOUBLING_NS) {
    throttle->throttle_clock_ns += SAMPLE_COST_NS;
  }
}

// (page, order, flags, migration type)
SEC("raw_tp/mm_page_alloc")
int wick_page(struct bpf_raw_tracepoint_args* event) {
  const __u64 flags = event->args[2];
  if (!(flags & GFP_MOVABLE) || event->args[0] == 0 || !is_current_copy()) return 0;
  const __u64 thread = bpf_get_current_pid_tgid();
  struct picked_page* slot = slot_of(thread);
  struct throttle* throttle = get_throttle();
  if (!slot || !throttle) return 0;
  if (slot->thread == thread) slot->thread = 0;

  const __u64 weight = pick(throttle, (__u64)settings.page_bytes << (event->args[1] & 31));
  if (weight == 0) return 0;
  // These kernels count small pages only every 64 faults, but ask for zeros only for a first touch.
  if (bpf_core_field_exists(struct task_struct___before_6_2, rss_stat) && (flags & GFP_ZERO)) {
    sample_growth(weight);
  } else {
    *slot = (struct picked_page){thread, entry_digest(), weight, (void*)event->args[0]};
  }
  return 0;
}

// (mm, which count)
SEC("raw_tp/rss_stat")
int wick_resident(struct bpf_raw_tracepoint_args* event) {
  const int count = event->args[1];
  if ((count != MM_ANONPAGES && count != MM_SHMEMPAGES) || !is_current_copy()) return 0;
  const __u64 thread = bpf_get_current_pid_tgid();
  struct picked_page* slot = slot_of(thread);
  if (!slot || slot->thread != thread || thread == 0) return 0;
  const struct picked_page picked = *slot;
  struct task_struct* task = sampled_task();
  if ((__u64)BPF_CORE_READ(task, mm) != event->args[0]) return 0;
  slot->thread = 0;

  struct page* page = picked.page;
  const __u64 mapping = (__u64)BPF_CORE_READ(page, mapping);
  const int is_in_file = mapping != 0 && !(mapping & PAGE_MAPPING_ANON);
  if (is_in_file == (count == MM_SHMEMPAGES) && picked.entry == entry_digest()) {
    sample_growth(picked.weight);
  }
  return 0;
}
