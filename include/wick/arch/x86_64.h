// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// x86-64: register numbers as DWARF has them, and the layout of frames that have no table.
#pragma once

#include <linux/types.h>

#define WICK_REGISTER_COUNT 16
#define WICK_REGISTER_AUX 3  // rbx
#define WICK_REGISTER_FP 6
#define WICK_REGISTER_SP 7
#define WICK_REGISTER_GO_G 14

// After `push %rbp; mov %rsp,%rbp`.
#define WICK_FRAME_RECORD_BYTES 16

// A function may keep data this far below the stack pointer.
#define WICK_RED_ZONE_BYTES 128

// Where a Go executable keeps its current g, relative to the thread pointer.
#define WICK_GO_TLS_OFFSET (-8)

// The start of struct sigcontext, which lies this far above a signal trampoline's stack pointer.
#define WICK_SIGNAL_CONTEXT_OFFSET 40
struct wick_signal_context {
  __u64 r8_to_r15[8];
  __u64 rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp;
  __u64 pc;
};

static inline void wick_signal_registers(const struct wick_signal_context* saved,
                                         __u64* registers) {
  registers[0] = saved->rax;
  registers[1] = saved->rdx;
  registers[2] = saved->rcx;
  registers[3] = saved->rbx;
  registers[4] = saved->rsi;
  registers[5] = saved->rdi;
  registers[6] = saved->rbp;
  registers[7] = saved->rsp;
  for (int i = 0; i < 8; ++i) registers[8 + i] = saved->r8_to_r15[i];
}
