// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// arm64: where an interrupted thread's user registers are, and what they say.
#pragma once

#include <linux/bpf_perf_event.h>

#include "maps.h"

#define SYSCALL_FUTEX 98
#define SYSCALL_CLONE 220
#define SYSCALL_CLONE3 435
#define SERVING_SOFTIRQ 0x100
#define LEAST_KERNEL_STACK_BYTES 16384

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

// It starts with a struct user_pt_regs.
struct pt_regs___arm64 {
  __s32 syscallno;
};

struct thread_struct___arm64 {
  struct {
    unsigned long tp_value;
  } uw;
};

struct thread_info___arm64 {
  __u64 preempt_count;
};

struct task_struct___arm64 {
  struct thread_info___arm64 thread_info;
  int* clear_child_tid;
  struct thread_struct___arm64 thread;
};

struct mm_struct___arm64 {
  unsigned long task_size;
};

#pragma clang attribute pop

static __always_inline int interrupted_the_kernel(const struct bpf_perf_event_data* event) {
  return (event->regs.pstate & PSR_MODE_MASK) != PSR_MODE_EL0t;
}

static __always_inline const void* saved_user_registers(struct task_struct* task) {
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)) {
    return registers_by_helper(task);
  }
  // Before Linux 5.15.
  const __u64 page = settings.page_bytes;
  const __u64 stack_bytes = page > LEAST_KERNEL_STACK_BYTES ? page : LEAST_KERNEL_STACK_BYTES;
  return BPF_CORE_READ(task, stack) + stack_bytes - bpf_core_type_size(struct pt_regs___arm64);
}

static __always_inline int interrupted_a_softirq(const struct bpf_perf_event_data* event,
                                                 struct task_struct* task) {
  const struct task_struct___arm64* own = (void*)task;
  return (BPF_CORE_READ(own, thread_info.preempt_count) & SERVING_SOFTIRQ) != 0;
}

// The system call that the task is in, or a negative number.
static __always_inline int system_call_of(struct task_struct* task) {
  const struct pt_regs___arm64* saved = saved_user_registers(task);
  return BPF_CORE_READ(saved, syscallno);
}

static __always_inline __u64 user_stack_pointer(struct task_struct* task) {
  const struct user_pt_regs* saved = saved_user_registers(task);
  return read_kernel_word(&saved->sp);
}

// Starts the walk where the thread left user space.
__noinline int begin_user_walk(void) {
  struct wick_env* env = get_env();
  if (!env) return WICK_WALK_UNREADABLE_STACK;
  const struct user_pt_regs* saved = saved_user_registers(sampled_task());
  struct wick_walk* walk = &env->late.walk;
  __builtin_memset(walk, 0, sizeof *walk);
  if (bpf_probe_read_kernel(walk->registers, sizeof walk->registers, saved)) {
    return WICK_WALK_UNREADABLE_STACK;
  }
  if (read_kernel_word(&saved->pstate) & PSR_MODE32_BIT) return WICK_WALK_32_BIT;

  struct task_struct___arm64* task = (void*)sampled_task();
  struct mm_struct___arm64* mm = (void*)env->mm;
  walk->address_mask = BPF_CORE_READ(mm, task_size) - 1;
  // A program sets its thread pointer itself, and the kernel learns it only at the next switch of
  // tasks. It is told at once where glibc keeps the thread's id.
  walk->thread_pointer = BPF_CORE_READ(task, thread.uw.tp_value);
  walk->glibc_thread = (__u64)BPF_CORE_READ(task, clear_child_tid) - WICK_PTHREAD_TID;
  walk->depth = env->sample.kernel_frames;
  wick_walk_from_registers(walk, read_kernel_word(&saved->pc));

  // Exec, signal delivery and sigreturn forget the call when they change the pc.
  const __s32 call = BPF_CORE_READ((struct pt_regs___arm64*)saved, syscallno);
  if (call >= 0) {
    walk->pc_is_return = 1;
    const int has_new_stack =
        call == SYSCALL_CLONE3 || (call == SYSCALL_CLONE && walk->registers[1] != 0);
    walk->is_first_frame = has_new_stack && walk->registers[0] == 0;
  }
  return WICK_WALK_MORE;
}

// What a uprobe sees.
#define CALL_ARGUMENT_1(registers) ((registers)->regs[0])
#define CALL_ARGUMENT_2(registers) ((registers)->regs[1])
#define CALL_ARGUMENT_3(registers) ((registers)->regs[2])
#define CALL_RESULT(registers) ((registers)->regs[0])
#define CALL_SP(registers) ((registers)->sp)
#define CALL_PC(registers) ((registers)->pc)
