// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Unwind tables as they lie in memory that the kernel and the agent share, and their lookup.
#pragma once

#include "wick/walk_state.h"

#define WICK_SEGMENT_WORDS (1 << 18)  // 1 MiB
#define WICK_MAX_SEGMENTS 32
#define WICK_MAX_CHUNKS 8192
#define WICK_RULE_WORDS (sizeof(struct wick_rule) / sizeof(wick_row))

// Holds whole chunks, each as its rules and then its rows.
union wick_segment {
  wick_row rows[WICK_SEGMENT_WORDS];
  struct wick_rule rules[WICK_SEGMENT_WORDS / WICK_RULE_WORDS];
};

struct wick_chunk_key {
  __u32 file_id;
  __u32 index;
};

struct wick_chunk {
  __u32 segment;
  __u32 first_rule;
  __u32 first_row;
  __u32 row_count;
};

WICK_INLINE const struct wick_rule* wick_chunk_rule(const union wick_segment* segment,
                                                    const struct wick_chunk* chunk,
                                                    __u64 file_offset) {
  const __u64 wanted = file_offset % (1 << WICK_CHUNK_BITS);
  __u64 row = chunk->first_row;
  __u64 count = chunk->row_count;
  for (int round = 0; round < WICK_CHUNK_BITS && count > 1; ++round) {
    const __u64 half = count / 2;
    const __u64 start = segment->rows[(row + half) % WICK_SEGMENT_WORDS] >> WICK_CHUNK_BITS;
    // Kept as arithmetic: a branch would be mispredicted, and double the verifier's work each
    // round.
    __s64 take = (__s64)(start - wanted - 1);
    __asm__ volatile("" : "+r"(take));
    row += half & (__u64)(take >> 63);
    count -= half;
  }
  const __u64 rule = chunk->first_rule + (segment->rows[row % WICK_SEGMENT_WORDS] & 0xffff);
  return &segment->rules[rule % (WICK_SEGMENT_WORDS / WICK_RULE_WORDS)];
}
