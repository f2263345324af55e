// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// x86-64: register numbers as DWARF has them, and the layout of frames that have no table.
#pragma once

#include <linux/types.h>

#define WICK_ARM64 0
#define WICK_ELF_MACHINE 62  // EM_X86_64

#define WICK_REGISTER_COUNT 16
#define WICK_REGISTER_AUX 3  // rbx
#define WICK_REGISTER_FP 6
#define WICK_REGISTER_SP 7
#define WICK_REGISTER_GO_G 14
#define WICK_SCRATCH_REGISTERS 0xf37  // one bit for each that the ABI lets a callee change

// After `push %rbp; mov %rsp,%rbp`.
#define WICK_FRAME_RECORD_BYTES 16

// A function may keep data this far below the stack pointer.
#define WICK_RED_ZONE_BYTES 128

// Where a Go executable keeps its current g, relative to the thread pointer.
#define WICK_GO_TLS_OFFSET (-8)

// Where a signal trampoline finds the interrupted pc and registers, from its stack pointer. The
// kernel's struct sigcontext starts at 40: r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip.
#define WICK_SIGNAL_PC_OFFSET 168

static inline __u64 wick_signal_register_offset(__u64 number) {
  const __u64 slot_by_number = 0x76543210fa89becdULL;  // one hex digit each, from the right
  return 40 + 8 * (slot_by_number >> 4 * number & 15);
}

// The thread pointer is struct pthread itself. glibc's holds the values of the first keys, as
// {sequence, value}.
#define WICK_PTHREAD_REACH 0
#define WICK_PTHREAD_KEY_VALUES 0x318
