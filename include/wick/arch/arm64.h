// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// arm64: register numbers as DWARF has them, and the layout of frames that have no table.
#pragma once

#include <linux/types.h>

#define WICK_ARM64 1
#define WICK_ELF_MACHINE 183  // EM_AARCH64

#define WICK_REGISTER_COUNT 32
#define WICK_REGISTER_AUX 30  // the link register
#define WICK_REGISTER_FP 29
#define WICK_REGISTER_SP 31
#define WICK_REGISTER_GO_G 28
#define WICK_SCRATCH_REGISTERS 0  // no known code keeps its frame's address in one

// The saved frame pointer and link register. Compilers differ on where in a frame they put them.
#define WICK_FRAME_RECORD_BYTES 16

// Only Go keeps anything below the stack pointer.
#define WICK_RED_ZONE_BYTES 16

// Where a Go executable with C in it usually keeps its current g, relative to the thread pointer.
#define WICK_GO_TLS_OFFSET 16

// Where a signal trampoline finds the interrupted pc and registers, from its stack pointer. The
// kernel's struct sigcontext starts at 304: the fault's address, x0 to x30, sp, pc.
#define WICK_SIGNAL_PC_OFFSET 568

static inline __u64 wick_signal_register_offset(__u64 number) {
  return 312 + 8 * number;
}

// struct pthread lies at most this far below the thread pointer, in glibc and in musl.
#define WICK_PTHREAD_REACH 2560

// In glibc's: the thread's id, and the values of the first keys as {sequence, value}.
#define WICK_PTHREAD_TID 0xd0
#define WICK_PTHREAD_KEY_VALUES 0x118
