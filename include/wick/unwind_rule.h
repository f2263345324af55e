// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// How to get from a frame to its caller: what the table builder writes and the walker reads.
// Compiled as BPF C and as C++.
#pragma once

#include <linux/types.h>

// Tables are built and looked up per chunk: 64 KiB of a file, by file offset.
#define WICK_CHUNK_BITS 16
#define WICK_CHUNK_MAX_RULES 4096
#define WICK_RULE_SLOT_STRIDE 16384

enum wick_rule_kind {
  // Nothing is known about this code, so the frame pointer is tried.
  WICK_RULE_UNKNOWN,
  // cfa = cfa_register + cfa_offset. On arm64, where a large frame may have its slots at the
  // bottom, their offsets count from cfa + argument * WICK_RULE_SLOT_STRIDE.
  WICK_RULE_REGISTER,
  // cfa = *(cfa_register + cfa_offset [+ 8 * index_register]) + argument
  WICK_RULE_INDIRECT,
  // cfa = sp + cfa_offset, and 8 more once (pc & 15) >= argument
  WICK_RULE_PLT,
  // A signal trampoline: the kernel saved every register on the stack.
  WICK_RULE_SIGNAL,
  // The thread's first frame.
  WICK_RULE_ROOT,
  // The file describes this frame in a way that no rule can express.
  WICK_RULE_UNSUPPORTED,
  // The next three leave Go's system stack for the goroutine's. Each then acts as
  // WICK_RULE_REGISTER on the stack pointer that it recovered.
  // runtime.systemstack: that pointer is m.curg.sched.sp.
  WICK_RULE_GO_SYSTEMSTACK,
  // runtime.morestack: m.curg.sched holds the caller's pc and sp themselves. On arm64 the
  // caller's return address is at m.curg + argument.
  WICK_RULE_GO_MORESTACK,
  // runtime.asmcgocall: *(sp + argument + 8) is a goroutine and *(sp + argument) the depth below
  // the top of its stack. With no goroutine there, the second word is the stack pointer itself.
  // arm64 has the two words the other way round.
  WICK_RULE_GO_CGOCALL,
};

enum wick_rule_flag {
  WICK_RULE_HAS_INDEX = 1 << 0,
  // ra_offset is the number of the register that holds the return address.
  WICK_RULE_RA_IN_REGISTER = 1 << 1,
  // fp_offset or aux_offset counts from this frame's frame pointer, not from the CFA.
  WICK_RULE_FP_FROM_FP = 1 << 2,
  WICK_RULE_AUX_FROM_FP = 1 << 3,
  // The caller's value of that register cannot be recovered.
  WICK_RULE_FP_LOST = 1 << 4,
  WICK_RULE_AUX_LOST = 1 << 5,
  // The call was injected, so the caller's pc is the next instruction to run, not a return address.
  WICK_RULE_CALLER_INTERRUPTED = 1 << 6,
};

// Registers have their DWARF numbers. The caller's stack pointer is the CFA. Beyond the innermost
// frame the walker follows only two more registers: the frame pointer and one auxiliary (rbx on
// x86-64, where the dynamic linker's resolver keeps its CFA; the link register on arm64).
struct wick_rule {
  __s32 cfa_offset;
  __s16 argument;
  __s16 ra_offset;   // the return address is at cfa + ra_offset
  __s16 fp_offset;   // likewise the caller's frame pointer; 0 without a flag: it is unchanged
  __s16 aux_offset;  // likewise the auxiliary register
  __u8 kind;
  __u8 flags;
  __u8 cfa_register;
  __u8 index_register;
};

// A row is (offset within the chunk) << 16 | (index into the chunk's rules). It holds until the
// next row. A chunk's rows are sorted and its first row has offset 0.
typedef __u32 wick_row;
