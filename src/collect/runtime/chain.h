// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The words that an interpreter's walkers emit, so that interleave.hpp can join its chain of frames
// to the native stack. Compiled as BPF C and as C++.
#pragma once

#include "runtime/layout.h"

// The top bits of a head's payload.
enum wick_chain_word {
  // On the stack, before a native frame: its sp and size. It is in the evaluation loop,
  WICK_CHAIN_LOOP,
  // or elsewhere in the interpreter, which may yet be a part of the loop that has no name.
  WICK_CHAIN_MAYBE_LOOP,
  // It only leads from the loop into generated code.
  WICK_CHAIN_GLUE,
  // In the chain. The frames of another thread state follow.
  WICK_CHAIN_THREAD,
  // A frame: its value and up to three more words are the runtime's own.
  WICK_CHAIN_FRAME,
  // The frames since the last anchor are run by one native frame: that which holds this address,
  // if the runtime has one to give.
  WICK_CHAIN_ANCHOR,
  // A frame that the one before it has called, for a list that can only be read from its root.
  WICK_CHAIN_CALLEE,
};

#define WICK_CHAIN_VALUE_BITS 55
#define WICK_CHAIN_VALUE_MASK ((1ULL << WICK_CHAIN_VALUE_BITS) - 1)
#define WICK_CHAIN_SIZE_BITS 11
#define WICK_CHAIN_SIZE_MASK ((1ULL << WICK_CHAIN_SIZE_BITS) - 1)

WICK_INLINE __u64 wick_chain_head(__u64 more_words, __u64 word, __u64 value) {
  const __u64 payload = word << WICK_CHAIN_VALUE_BITS | (value & WICK_CHAIN_VALUE_MASK);
  return word == WICK_CHAIN_MAYBE_LOOP || word == WICK_CHAIN_GLUE
             ? wick_frame(WICK_FRAME_HINT, payload)
             : wick_runtime_frame(more_words, payload);
}

// For the native frame that has `bytes` of the stack from `sp` up.
WICK_INLINE __u64 wick_chain_marker(__u64 word, __u64 sp, __u64 bytes) {
  const __u64 size = bytes / 8 < WICK_CHAIN_SIZE_MASK ? bytes / 8 : WICK_CHAIN_SIZE_MASK;
  return wick_chain_head(0, word, sp / 8 << WICK_CHAIN_SIZE_BITS | size);
}

// A frame that has its texts with it: its name, its class or package, and its file, each as
// wick_text gives it. Its value holds a role, which is the runtime's own, and two lines.
#define WICK_CHAIN_LINE_BITS 24
#define WICK_CHAIN_LINE_MASK ((1ULL << WICK_CHAIN_LINE_BITS) - 1)

WICK_INLINE __u64 wick_text_frame(__u64 word, __u64 role, __u64 first_line, __u64 line) {
  const __u64 above = role << WICK_CHAIN_LINE_BITS | (first_line & WICK_CHAIN_LINE_MASK);
  return wick_chain_head(3, word, above << WICK_CHAIN_LINE_BITS | (line & WICK_CHAIN_LINE_MASK));
}
