// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What a walk must do on arm64 alone. Elsewhere each of these leaves its answer as it is.
#pragma once

#include "wick/walk_state.h"

// A frame pointer further than this from the stack pointer is taken for ordinary data.
#define WICK_MAX_GUESSED_FRAME_BYTES (8 << 20)

// Pointer authentication signs a return address in the bits that no address uses.
WICK_INLINE __u64 wick_unsigned_pc(__attribute__((unused)) const struct wick_walk* walk, __u64 pc) {
#if WICK_ARM64
  pc &= walk->address_mask;
#endif
  return pc;
}

// A call pushes nothing, so a callee that has no frame has saved no register either. Any that its
// caller relies on is as it was at the interruption.
WICK_INLINE int wick_callees_saved_nothing(const struct wick_walk* walk) {
  return WICK_ARM64 && walk->sp == walk->registers[WICK_REGISTER_SP];
}

// From the CFA to the address that a rule's slots count from.
WICK_INLINE __s64 wick_slot_shift(const struct wick_rule* rule) {
  const int is_shifted = WICK_ARM64 && rule->kind == WICK_RULE_REGISTER;
  return is_shifted ? (__s64)rule->argument * WICK_RULE_SLOT_STRIDE : 0;
}

// The frame pointer of code with no rule gives only the least that its caller's stack pointer can
// be, since the frame may go on above it. The caller's own frame pointer settles that.
WICK_INLINE __u64 wick_cfa_after_guess(const struct wick_walk* walk, const struct wick_rule* rule,
                                       __u64 cfa) {
  if (!WICK_ARM64 || !walk->guessed || rule->kind != WICK_RULE_REGISTER ||
      rule->cfa_register != WICK_REGISTER_SP || rule->fp_offset == 0 ||
      rule->ra_offset != rule->fp_offset + 8) {
    return cfa;
  }
  const __u64 by_fp = walk->fp.value - rule->fp_offset - wick_slot_shift(rule);
  return by_fp - cfa <= WICK_MAX_GUESSED_FRAME_BYTES ? by_fp : cfa;
}

// Where the thread's struct pthread is, if its C library is glibc.
WICK_INLINE __u64 wick_glibc_thread(const struct wick_walk* walk) {
#if WICK_ARM64
  return walk->glibc_thread;
#else
  return walk->thread_pointer;
#endif
}

// Whether pthread_self would give this.
WICK_INLINE int wick_is_own_pthread(const struct wick_walk* walk, __u64 pthread) {
  return pthread == wick_glibc_thread(walk) ||
         (WICK_ARM64 && pthread != 0 && walk->thread_pointer - pthread <= WICK_PTHREAD_REACH);
}
