// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Stratified sampling of bytes: they are cut into strata, and each has one point at a random place.
// That is unbiased whatever the program's rhythm, and far less noisy than independent draws.
// Compiled as BPF C and as C++.
#pragma once

#include "wick/walk_state.h"

// The file that includes this one defines it.
WICK_INLINE __u32 wick_random(void);

struct wick_strata {
  __u64 length;  // of the present one
  __u64 at;
  __u64 point;
};

WICK_INLINE void wick_begin_stratum(struct wick_strata* strata, __u64 length) {
  strata->length = length;
  strata->at = 0;
  strata->point = wick_random() & (length - 1);
}

// How many bytes these stand for; mostly none. `length` is a power of two. A stratum keeps its
// length, since one that grew once its point had been passed would lose bytes, but one that a burst
// left behind is given up.
WICK_INLINE __u64 wick_sample_bytes(struct wick_strata* strata, __u64 bytes, __u64 length) {
  if (bytes >= length) return bytes;
  if (strata->length > 4 * length) wick_begin_stratum(strata, length);
  __u64 end = strata->at + bytes;
  __u64 weight = strata->point >= strata->at && strata->point < end ? strata->length : 0;
  if (end >= strata->length) {
    end -= strata->length;
    wick_begin_stratum(strata, length);
    if (strata->point < end) weight += length;
  }
  strata->at = end;
  return weight;
}
