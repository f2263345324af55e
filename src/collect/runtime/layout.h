// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What a walker knows about a process's language runtime, and the frames that it reports.
// Compiled as BPF C and as C++.
#pragma once

#include "wick/walk_state.h"

enum wick_runtime_kind {
  WICK_RUNTIME_UNKNOWN,     // nobody has looked yet
  WICK_RUNTIME_NONE,        // there was none, though one may be loaded later
  WICK_RUNTIME_UNREADABLE,  // there is one, and it is walked as native code
  WICK_RUNTIME_PYTHON,
  WICK_RUNTIME_HOTSPOT,
  WICK_RUNTIME_V8,
  WICK_RUNTIME_PHP,
  WICK_RUNTIME_RUBY,
  WICK_RUNTIME_PERL,
  WICK_RUNTIME_DOTNET,
  WICK_RUNTIME_BEAM,
};

#define WICK_LAYOUT_WORDS 30

struct wick_runtime {
  __u64 kind;
  __u64 base;  // plus an offset in the runtime's file, where that file's code is mapped
  __u64 layout[WICK_LAYOUT_WORDS];  // a struct of that runtime's own
  __u32 is_settled;  // its names can wait for the agent's next round, so no mention wakes it
  __u32 keeps_frame_pointers;  // or at least, reading its generated code has not helped
};

// Whether the agent is asked for the unwind rules of code that no file holds.
WICK_INLINE int wick_infers_rules(const struct wick_runtime* runtime, __u32 is_shared) {
  // Other runtimes compile whole programs, and enter their code in ways that no C compiler does.
  // So does PHP, into shared memory.
  const __u64 kind = runtime->kind;
  return (kind == WICK_RUNTIME_NONE || kind == WICK_RUNTIME_PYTHON || kind == WICK_RUNTIME_PERL ||
          (kind == WICK_RUNTIME_PHP && !is_shared)) &&
         !runtime->keeps_frame_pointers;
}

// Offsets in a runtime's file.
struct wick_span {
  __u32 start;
  __u32 size;
};

WICK_INLINE int wick_within(struct wick_span span, __u64 offset) {
  return offset - span.start < span.size;
}

// For code that both a walker and the agent run, to compute the same check.
typedef int (*wick_reader)(void* source, __u64 address, void* into, __u32 size);

WICK_INLINE __u64 wick_mix(__u64 check, __u64 value) {
  check = (check ^ value) * 0xff51afd7ed558ccdULL;
  return check ^ check >> 29;
}

// A runtime's frame is a head with 58 bits of its own, and up to 3 more words of any value.
#define WICK_RUNTIME_PAYLOAD_BITS 58
#define WICK_RUNTIME_PAYLOAD_MASK ((1ULL << WICK_RUNTIME_PAYLOAD_BITS) - 1)

WICK_INLINE __u64 wick_runtime_frame(__u64 more_words, __u64 payload) {
  return wick_frame(WICK_FRAME_RUNTIME, more_words << WICK_RUNTIME_PAYLOAD_BITS |
                                            (payload & WICK_RUNTIME_PAYLOAD_MASK));
}

// How many words the frame that starts with `head` has, whatever its kind.
WICK_INLINE __u32 wick_frame_words(__u64 head) {
  if (head >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_RUNTIME) return 1;
  return 1 + (head >> WICK_RUNTIME_PAYLOAD_BITS & 3);
}
