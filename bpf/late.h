// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Hands the agent a walk that met code without a table: its state, the process's mappings and the
// rest of the stack. docs/internals/late-unwinding.md explains the method.
#pragma once

#include "process.h"
#include "walker.h"

#define LATE_STACK_PAGES 32
#define LATE_INTERRUPTED_STACK_BYTES (4 * WICK_PAGE_BYTES)
#define LATE_MAX_AREAS 256

// Each CPU copies at most 100 stacks a second, after a burst of 200.
#define LATE_COST_NS 10000000ULL
#define LATE_BURST_NS (200 * LATE_COST_NS)

static __always_inline int may_copy_stack(struct wick_env* env) {
  const __u64 now = bpf_ktime_get_ns();
  if (env->late_budget_ns < now) env->late_budget_ns = now;
  if (env->late_budget_ns > now + LATE_BURST_NS || ring_is_fuller_than(2)) return 0;
  env->late_budget_ns += LATE_COST_NS;
  return 1;
}

// Sends the area at the address if it holds code.
__noinline int send_mapping(__u64 address) {
  struct wick_env* env = get_env();
  if (!env) return AREA_UNKNOWN;
  const int result = look_up_code(env, address);
  if (result != AREA_FOUND || !(env->area.flags & VM_EXEC)) return result;
  if (identify_area(env)) announce_file((__u64)env->area.file);
  struct wick_late_mapping_record* record = bpf_ringbuf_reserve(&records, sizeof *record, 0);
  if (!record) return AREA_UNKNOWN;
  record->header = header(WICK_RECORD_LATE_MAPPING);
  record->mapping =
      (struct wick_mapping){env->area.start, env->area.end, env->area.file_offset, env->file_key};
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  return result;
}

__noinline int send_all_mappings(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  env->area.next = 0;
  // A gap takes a round too.
  for (int round = 0; round <= 2 * LATE_MAX_AREAS; ++round) {
    if (send_mapping(env->area.next) == AREA_UNKNOWN) break;
    skip_data_areas();
    if (env->area.next == 0) break;
  }
  return 0;
}

// The one that the walk stopped in, and those that the process's stacks have lately gone through.
__noinline int send_likely_mappings(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  send_mapping(wick_walk_address(&env->late.walk));
  for (int i = 0; i < RECENT_MAPPINGS; ++i) {
    if (env->recent.each[i].start != 0) send_mapping(env->recent.each[i].start);
  }
  return 0;
}

// Sends the page at `start`, but nothing from `end` on. Zero when there is no point in going on.
__noinline int send_page(__u64 start, __u64 end) {
  if (start >= end || ring_is_fuller_than(3)) return 0;
  __u64 size = end - start;
  barrier_var(size);
  if (size > WICK_PAGE_BYTES) size = WICK_PAGE_BYTES;
  struct wick_late_page_record* record = bpf_ringbuf_reserve(&records, sizeof *record, 0);
  if (!record) return 0;
  record->header = header(WICK_RECORD_LATE_PAGE);
  record->address = start;
  record->size = size;
  // A page that was never touched is not mapped, and holds no return address either.
  if (bpf_probe_read_user(record->bytes, size, (void*)start) == 0) {
    bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  } else {
    bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
  }
  return 1;
}

__noinline int send_memory(__u64 start, __u64 end) {
  start &= ~(WICK_PAGE_BYTES - 1ULL);
  for (int page = 0; page < LATE_STACK_PAGES; ++page) {
    if (!send_page(start + page * WICK_PAGE_BYTES, end)) break;
  }
  return 0;
}

// Where the live part of a goroutine's stack begins, while its thread is on another stack. Only
// some of Go's switches save that: a call of the vDSO and a signal leave sched.sp zero or stale.
// So all of the stack is taken if it fits, and else the lowest of what may point into it.
static __always_inline __u64 suspended_stack_start(struct wick_env* env, __u64 g, __u64 low,
                                                   __u64 high) {
  const __u64 most = (LATE_STACK_PAGES - 1) * WICK_PAGE_BYTES;
  if (high - low <= most) return low;
  const __u64 saved_sp = wick_read_pointer(env, g + WICK_GO_G_SCHED_SP);
  const __u64 fp = env->late.walk.fp.value;
  __u64 start = high - most;
  if (saved_sp >= low && saved_sp < start) start = saved_sp - WICK_RED_ZONE_BYTES;
  if (fp >= low && fp < start) start = fp - WICK_RED_ZONE_BYTES;
  return start;
}

// Returns whether the walk is on the goroutine's own stack, and so has all it needs.
__noinline int send_goroutine_stack(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  const __u64 g = wick_go_goroutine(env, &env->late.walk);
  __u64 bounds[2];
  if (g == 0 || !wick_read(env, g, bounds, sizeof bounds)) return 0;
  const __u64 sp = env->late.walk.sp;
  const int is_on_it = sp >= bounds[0] && sp < bounds[1];
  const __u64 from =
      is_on_it ? sp - WICK_RED_ZONE_BYTES : suspended_stack_start(env, g, bounds[0], bounds[1]);
  send_memory(g, g + WICK_GO_G_BYTES);
  send_memory(from, bounds[1]);
  if (!is_on_it) return 0;

  // If C has called back into Go, the walk goes on through its frames on the system stack.
  const __u64 m = wick_read_pointer(env, g + WICK_GO_G_M);
  const __u64 g0 = wick_read_pointer(env, m + WICK_GO_M_G0);
  send_memory(wick_read_pointer(env, g0 + WICK_GO_G_SCHED_SP),
              wick_read_pointer(env, g0 + WICK_GO_G_STACK_HIGH));
  return 1;
}

__noinline int send_thread_stack(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  const __u64 sp = env->late.walk.sp;
  __u64 end = look_up_area(sp) == AREA_FOUND ? env->area.end : ~0ULL;
  // The arguments and the environment lie above the main thread's first frame.
  struct mm_struct* mm = env->mm;
  const __u64 first_frame = BPF_CORE_READ(mm, start_stack);
  if (first_frame >= sp && first_frame < end) end = first_frame;

  struct task_struct* task = sampled_task();
  const __u64 signal_stack = BPF_CORE_READ(task, sas_ss_sp);
  const __u64 signal_stack_size = BPF_CORE_READ(task, sas_ss_size);
  if (sp - signal_stack < signal_stack_size) {
    // Only the walk will tell where the interrupted stack ends, so its top has to do. The C
    // libraries put that of any other thread just below the thread pointer.
    const __u64 top = env->ids.tid == env->ids.pid ? first_frame : env->late.walk.thread_pointer;
    send_memory(top - LATE_INTERRUPTED_STACK_BYTES, top);
    end = signal_stack + signal_stack_size;
  }
  return send_memory(sp - WICK_RED_ZONE_BYTES, end);
}

__noinline int load_saved_registers(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  // These may lie in frames that were already passed, or outside any stack.
  wick_load_register(env, &env->late.walk.fp);
  wick_load_register(env, &env->late.walk.aux);
  wick_go_goroutine(env, &env->late.walk);
  return 0;
}

__noinline int hand_over_walk(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct mm_struct* mm = env->mm;
  struct wick_late_walk_record* late = &env->late;
  load_saved_registers();
  identify_task(env);
  late->header = header(WICK_RECORD_LATE_WALK);
  late->ids = env->ids;
  late->stack_words = env->sample.user_words;
  late->has_stack = may_copy_stack(env);
  env->wake_agent = 1;
  if (bpf_ringbuf_output(&records, late, sizeof *late, BPF_RB_NO_WAKEUP) != 0) return 0;

  // A process with more mappings than this lives long enough for the agent to read them in /proc.
  if (late->has_stack && BPF_CORE_READ(mm, map_count) <= LATE_MAX_AREAS) {
    send_all_mappings();
  } else {
    send_likely_mappings();
  }
  if (late->has_stack && !send_goroutine_stack()) send_thread_stack();
  return 0;
}
