// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// HotSpot's frames on x86-64, which VMStructs does not describe, and the instructions that build
// and remove them. The same since JDK 8.
#pragma once

#include "runtime/hotspot/frames.h"

// What the interpreter keeps in registers.
#define WICK_HOTSPOT_RETURN_PC 0   // rax, while a call's arguments are moved
#define WICK_HOTSPOT_METHOD 3      // rbx, on entry to a method
#define WICK_HOTSPOT_EXIT_SP 3     // rbx, on the way out
#define WICK_HOTSPOT_BYTECODE 13   // r13
#define WICK_HOTSPOT_CALLER_SP 13  // r13, on entry
#define WICK_HOTSPOT_EXIT_PC 13    // r13, on the way out

// Around an interpreted frame's frame pointer, which points to `caller_fp`.
struct wick_hotspot_interpreted_frame {
  __u64 bytecode;
  __u64 locals, pool_cache, profile, mirror;
  __u64 method;
  __u64 last_sp;
  __u64 caller_sp;
  __u64 caller_fp;
  __u64 caller_pc;
};
#define WICK_HOTSPOT_BYTES_BELOW_FP 64

// Where the call stub saves its caller's rbx, below its frame pointer.
#define WICK_HOTSPOT_CALL_STUB_AUX 56
#define WICK_HOTSPOT_CALL_STUB_FRAME_BYTES 96

// All of the call stub lies within this distance of its call.
#define WICK_HOTSPOT_CALL_STUB_REACH 512

// Compiled code keeps its stack aligned, so a return address to or from it lies in such a slot.
WICK_INLINE int wick_hotspot_is_return_slot(__u64 slot) {
  return slot % 16 == 8;
}

enum wick_hotspot_shape {
  WICK_HOTSPOT_BARE,       // only the return address is on the stack
  WICK_HOTSPOT_LINKED,     // and the caller's rbp
  WICK_HOTSPOT_ALLOCATED,  // the whole frame, but rbp is not saved yet
  WICK_HOTSPOT_WHOLE,
};

// Little-endian windows on the code around a pc.
struct wick_hotspot_code {
  __u64 before;
  __u64 at;
  __u64 later;
};

WICK_INLINE int wick_hotspot_read_code(struct wick_env* env, __u64 pc,
                                       struct wick_hotspot_code* code) {
  return wick_read_heap(env, pc - sizeof code->before, code, sizeof *code);
}

// sub $N,%rsp, with either size of N
WICK_INLINE int wick_hotspot_is_allocation(__u64 bytes) {
  return (bytes & 0xfffdff) == 0xec8148;
}

WICK_INLINE int wick_hotspot_is_leaving(const struct wick_hotspot_code* code) {
  const __u64 at = code->at;
  // After add $N,%rsp; pop %rbp
  if (code->before >> 56 == 0x5d &&
      ((code->before >> 24 & 0xffffff) == 0xc48348 || (code->before & 0xffffff) == 0xc48148)) {
    return 1;
  }
  // At ret, or at the safepoint poll before it: ja since JDK 16, test %eax,(%r10) until then,
  // and test %eax,N(%rip) in JDK 8
  return (at & 0xff) == 0xc3 || (at & 0xff00000000ffffULL) == 0xc300000000870fULL ||
         (__u32)at == 0xc3028541 || (at & 0xff00000000ffffULL) == 0xc3000000000585ULL;
}

// What the instruction at pc alone says about the frame.
WICK_INLINE int wick_hotspot_shape_at(const struct wick_hotspot_code* code) {
  const __u64 at = code->at;
  // push %rbp, or a stack bang: mov %eax,-N(%rsp)
  if ((at & 0xff) == 0x55 || (at & 0xff000000ffffffULL) == 0xff000000248489ULL ||
      wick_hotspot_is_leaving(code)) {
    return WICK_HOTSPOT_BARE;
  }
  // pop %rbp, or what follows push %rbp: mov %rsp,%rbp, then the allocation
  const int after_push = code->before >> 56 == 0x55;
  if ((at & 0xff) == 0x5d || (after_push && (at & 0xffffff) == 0xec8b48) ||
      (wick_hotspot_is_allocation(at) && (after_push || code->before >> 32 == 0xec8b4855))) {
    return WICK_HOTSPOT_LINKED;
  }
  return WICK_HOTSPOT_WHOLE;
}

// Elsewhere in a prologue, all depends on whether the allocation is behind.
WICK_INLINE int wick_hotspot_shape_in_prologue(struct wick_env* env, __u64 pc, __u64 at) {
  // mov %rbp,N(%rsp), with either size of N
  if ((__u32)at == 0x246c8948 || (__u32)at == 0x24ac8948) return WICK_HOTSPOT_ALLOCATED;
  __u8 bytes[40];
  if (!wick_read_heap(env, pc - sizeof bytes, bytes, sizeof bytes)) return WICK_HOTSPOT_BARE;
  __u32 window = 0;
  for (__u32 i = 0; i < sizeof bytes; ++i) {  // NOLINT(modernize-loop-convert): also C
    window = window >> 8 | (__u32)bytes[i] << 16;
    if (wick_hotspot_is_allocation(window)) return WICK_HOTSPOT_WHOLE;
  }
  return WICK_HOTSPOT_BARE;
}

// What the next two instructions pop: C1 pushes the arguments of its type checks.
WICK_INLINE __u64 wick_hotspot_pushed_bytes(__u64 at) {
  __u64 bytes = 0;
  for (int i = 0; i < 2; ++i) {
    if ((at & 0xff) == 0x41) at >>= 8;
    if ((at & 0xf8) != 0x58) break;
    at >>= 8;
    bytes += 8;
  }
  return bytes;
}

// What a stub is about to release if it has saved every register, as adapters do to call the JVM:
// [vzeroupper;] fxrstor (%rsp); add $N,%rsp, then 16 registers and the flags.
WICK_INLINE __u64 wick_hotspot_saved_state_bytes(const struct wick_hotspot_code* code) {
  const int skip = (code->at & 0xffffff) == 0x77f8c5;
  const __u64 at = skip ? code->at >> 24 | code->later << 40 : code->at;
  const __u16 size = skip ? code->later >> 24 : code->later;
  return at == 0xc48148240cae0f48ULL ? size + 18 * 8 : 0;
}

// The stub behind an nmethod's entry barrier pushes this before it saves rbp.
#define WICK_HOTSPOT_BARRIER_COOKIE (~0ULL)

// What the call that returns to `pc` called, or WICK_HOTSPOT_INDIRECT_CALL. Zero for no call.
WICK_INLINE __u64 wick_hotspot_callee(struct wick_env* env, __u64 pc) {
  __u64 words[2];
  if (!wick_read_heap(env, pc - sizeof words, words, sizeof words)) return 0;
  // movabs $N,%r10; call *%r10
  if (words[1] >> 40 == 0xd2ff41 && (words[0] >> 24 & 0xffff) == 0xba49) {
    return words[0] >> 40 | words[1] << 24;
  }
  if ((words[1] >> 24 & 0xff) == 0xe8) return pc + (__s32)(words[1] >> 32);
  // call *%reg, or call *N(%reg) with either size of N
  const int is_call = (words[1] >> 48 & 0xf8ff) == 0xd0ff || (words[1] >> 40 & 0xf8ff) == 0x50ff ||
                      (words[1] >> 16 & 0xf8ff) == 0x90ff;
  return is_call ? WICK_HOTSPOT_INDIRECT_CALL : 0;
}

// Whether a function starts with push %rbp.
WICK_INLINE int wick_hotspot_saves_fp(struct wick_env* env, __u64 entry) {
  return entry > WICK_HOTSPOT_INDIRECT_CALL && wick_hotspot_field(env, entry, 1) == 0x55;
}
