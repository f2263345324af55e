// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// x86-64: where an interrupted thread's user registers are, and what they say.
#pragma once

#include <linux/bpf_perf_event.h>

#include "maps.h"

#define USER_32_BIT_CODE_SEGMENT 0x23
#define SYSCALL_CLONE 56
#define SYSCALL_FUTEX 202
#define SYSCALL_CLONE3 435
#define KERNEL_STACK_BYTES (4 * WICK_PAGE_BYTES)

static __always_inline int interrupted_the_kernel(const struct bpf_perf_event_data* event) {
  return (event->regs.cs & 3) == 0;
}

static __always_inline const void* saved_user_registers(struct task_struct* task) {
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)) {
    return registers_by_helper(task);
  }
  // Before Linux 5.15.
  return BPF_CORE_READ(task, stack) + KERNEL_STACK_BYTES - sizeof(struct pt_regs);
}

// The count of nested interrupts is out of BPF's reach, but a softirq runs on a stack of its own.
static __always_inline int interrupted_a_softirq(const struct bpf_perf_event_data* event,
                                                 struct task_struct* task) {
  const __u64 bottom = (__u64)BPF_CORE_READ(task, stack);
  return event->regs.rsp < bottom ||
         event->regs.rsp > (__u64)saved_user_registers(task) + sizeof(struct pt_regs);
}

// The system call that the task is in, or a negative number.
static __always_inline int system_call_of(struct task_struct* task) {
  const struct pt_regs* saved = saved_user_registers(task);
  return read_kernel_word(&saved->orig_rax);
}

static __always_inline __u64 user_stack_pointer(struct task_struct* task) {
  const struct pt_regs* saved = saved_user_registers(task);
  return read_kernel_word(&saved->rsp);
}

// Starts the walk where the thread left user space.
__noinline int begin_user_walk(void) {
  struct wick_env* env = get_env();
  struct task_struct* task = sampled_task();
  if (!env) return WICK_WALK_UNREADABLE_STACK;
  // Too large for the stack, and the copies of user memory are not yet in use.
  struct pt_regs* saved = (void*)env->copied;
  if (bpf_probe_read_kernel(saved, sizeof *saved, saved_user_registers(task))) {
    return WICK_WALK_UNREADABLE_STACK;
  }
  if ((__u16)saved->cs == USER_32_BIT_CODE_SEGMENT) return WICK_WALK_32_BIT;

  struct wick_walk* walk = &env->late.walk;
  __builtin_memset(walk, 0, sizeof *walk);
  __u64* next = walk->registers;
#define TAKE(a, b, c, d) \
  (*next++ = saved->a, *next++ = saved->b, *next++ = saved->c, *next++ = saved->d)
  // In the order of their DWARF numbers.
  TAKE(rax, rdx, rcx, rbx);
  TAKE(rsi, rdi, rbp, rsp);
  TAKE(r8, r9, r10, r11);
  TAKE(r12, r13, r14, r15);
  walk->thread_pointer = BPF_CORE_READ(task, thread.fsbase);
  walk->depth = env->sample.kernel_frames;
  wick_walk_from_registers(walk, saved->rip);

  // `syscall` copies the pc to rcx. Exec and signal delivery then change the pc alone.
  if ((long)saved->orig_rax >= 0 && saved->rcx == saved->rip) {
    walk->pc_is_return = 1;
    const int has_new_stack =
        saved->orig_rax == SYSCALL_CLONE3 || (saved->orig_rax == SYSCALL_CLONE && saved->rsi != 0);
    walk->is_first_frame = has_new_stack && saved->rax == 0;
  }
  return WICK_WALK_MORE;
}

// What a uprobe sees.
#define CALL_ARGUMENT_1(registers) ((registers)->rdi)
#define CALL_ARGUMENT_2(registers) ((registers)->rsi)
#define CALL_ARGUMENT_3(registers) ((registers)->rdx)
#define CALL_RESULT(registers) ((registers)->rax)
#define CALL_SP(registers) ((registers)->rsp)
#define CALL_PC(registers) ((registers)->rip)
