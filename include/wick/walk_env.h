// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// All that a walker may ask of the outside world. The file that includes a walker defines these:
// once over BPF helpers and maps, once over a C++ interface.
#pragma once

#include "wick/walk_state.h"

struct wick_env;

// Nonzero if all `size` bytes of the target's memory were read.
WICK_INLINE int wick_read(struct wick_env* env, __u64 address, void* into, __u32 size);

// WICK_WALK_MORE with `code` filled in, or why the walk stops here.
WICK_INLINE int wick_find_code(struct wick_env* env, __u64 address, struct wick_code* code);

WICK_INLINE void wick_emit(struct wick_env* env, __u64 frame);

// For pointers, where zero is no better than a failed read.
WICK_INLINE __u64 wick_read_pointer(struct wick_env* env, __u64 address) {
  __u64 value = 0;
  return wick_read(env, address, &value, sizeof value) ? value : 0;
}
