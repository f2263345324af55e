// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Samples bytes. They are cut into steps, and each step has one point at a random place. That is
// unbiased whatever the program's rhythm, and far less noisy than independent draws.
#pragma once

#include "kernel_types.h"

struct steps {
  __u64 length;  // of the present one
  __u64 at;
  __u64 point;
};

static __always_inline void begin_step(struct steps* steps, __u64 length) {
  *steps = (struct steps){length, 0, bpf_get_prandom_u32() & (length - 1)};
}

// How many bytes these stand for; mostly none. `length` is a power of two. A step keeps its length,
// since one that grew once its point had been passed would lose bytes, but one that a burst left
// behind is given up.
static __always_inline __u64 weigh(struct steps* steps, __u64 bytes, __u64 length) {
  if (bytes >= length) return bytes;
  if (steps->length > 4 * length) begin_step(steps, length);
  __u64 end = steps->at + bytes;
  __u64 weight = steps->point >= steps->at && steps->point < end ? steps->length : 0;
  if (end >= steps->length) {
    end -= steps->length;
    begin_step(steps, length);
    if (steps->point < end) weight += length;
  }
  steps->at = end;
  return weight;
}
