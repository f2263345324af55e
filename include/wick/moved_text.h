// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Databases and Node.js copy their code to huge pages, and map the copy over the original. So
// anonymous code in the midst of one file's mappings is that file's. Compiled as BPF C and as C++.
#pragma once

#include "wick/walk_state.h"

// A private mapping of that file: the next one above the code, or one below it.
struct wick_neighbour {
  __u64 base;  // its address less its offset in the file; 0 if there is no such mapping
  __u64 is_touching_code;
};

// The base of the code that now starts at `start`, or 0 if it is not the file's. A linker may shift
// each segment, so where the two disagree, only the rest of the code's own segment can tell.
WICK_INLINE __u64 wick_moved_text_base(const struct wick_neighbour* below, __u64 start,
                                       const struct wick_neighbour* above) {
  if (below->base == 0 || above->base == 0) return 0;
  if (below->base != above->base && below->is_touching_code == above->is_touching_code) return 0;
  const __u64 base = below->is_touching_code ? below->base : above->base;
  return base <= start ? base : 0;
}
