// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Finds where an interpreter keeps the sampled thread's state: under a pthread key, or in static
// thread-local storage. Where that is depends on every library that the process has loaded, and a
// stripped file does not even name the variable. So the state is recognised by its contents, and
// its place is remembered. For chain walkers.
#pragma once

#include "wick/walk.h"

#define WICK_THREAD_KEYS 16
#define WICK_THREAD_SLOTS (WICK_THREAD_KEYS + 1024)

typedef int (*wick_state_test)(struct wick_env*, const struct wick_walk*, const void* layout,
                               __u64 state);

WICK_INLINE __u64 wick_thread_slot(const struct wick_walk* walk, __u64 number) {
  if (number < WICK_THREAD_KEYS)
    return wick_glibc_thread(walk) + WICK_PTHREAD_KEY_VALUES + 16 * number;
  const __u64 distance = 8 * (number - WICK_THREAD_KEYS);
  return WICK_ARM64 ? walk->thread_pointer + 16 + distance : walk->thread_pointer - 8 - distance;
}

// Tries one place. `tried` starts as 0. WICK_WALK_ROOT if the thread has no state; otherwise call
// this again until it has set `state`.
WICK_INLINE int wick_find_thread_state(struct wick_env* env, const struct wick_walk* walk,
                                       const void* layout, wick_state_test is_state, __u64* tried,
                                       __u64* state) {
  const __u64 remembered = *tried == 0 ? wick_recall(env, 0, 0) : 0;
  const __u64 number = *tried == 0 ? remembered : *tried;
  if (++*tried > WICK_THREAD_SLOTS + 1) return WICK_WALK_ROOT;
  if (number == 0) return WICK_WALK_MORE;
  const __u64 value = wick_read_pointer(env, wick_thread_slot(walk, number - 1));
  if (value == 0) return remembered != 0 ? WICK_WALK_ROOT : WICK_WALK_MORE;
  if (value % 8 != 0 || !is_state(env, walk, layout, value)) return WICK_WALK_MORE;
  if (remembered == 0) wick_remember(env, 0, 0, number);
  *state = value;
  return WICK_WALK_MORE;
}
