// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the sampled process through two small copies, one of its stack and one of anything else.
// A walk asks for a few bytes at a time, but a helper call costs the same for 8 bytes as for 1,000,
// and waits for all its cache lines at once. The copies last for one sample and stay in the kernel.
#pragma once

#include "maps.h"

#define CACHE_LINE_BYTES 64
#define NEAR_STACK_BYTES 4096
#define USUAL_HEAP_COPY_BYTES 192

static __always_inline void drop_copies(struct wick_env* env) {
  env->stack_copy.size = 0;
  env->heap_copy.size = 0;
}

static __always_inline int copy_holds(const struct copy* copy, __u64 address, __u64 size) {
  const __u64 skipped = address - copy->start;
  return skipped < copy->size && skipped + size <= copy->size;
}

static __always_inline int fill_copy(struct copy* copy, void* bytes, __u64 room, __u64 start,
                                     __u64 length) {
  barrier_var(length);
  if (length > room) length = room;
  copy->size = 0;
  if (bpf_probe_read_user(bytes, length, (void*)start) != 0) return 0;
  *copy = (struct copy){start, length};
  return 1;
}

// Where in `bytes` the address now is, or -1.
static __always_inline int renew_copy(struct copy* copy, void* bytes, __u64 room, __u64 address,
                                      __u64 size) {
  __u64 start = address & ~(CACHE_LINE_BYTES - 1ULL);
  // The next page may not be there, so it is read only if it was asked for.
  __u64 length = WICK_PAGE_BYTES - start % WICK_PAGE_BYTES;
  if (address + size > start + length || address + size > start + room) {
    start = address;
    length = size;
  }
  return fill_copy(copy, bytes, room, start, length) ? address - start : -1;
}

// Where in env->copied those bytes are, or -1.
__noinline int copy_user_memory(__u64 address, __u64 size) {
  struct wick_env* env = get_env();
  if (!env) return -1;
  if (copy_holds(&env->stack_copy, address, size)) return address - env->stack_copy.start;
  if (copy_holds(&env->heap_copy, address, size)) {
    return STACK_COPY_BYTES + address - env->heap_copy.start;
  }
  if (address - (env->late.walk.sp - WICK_RED_ZONE_BYTES) < NEAR_STACK_BYTES) {
    return renew_copy(&env->stack_copy, env->copied, STACK_COPY_BYTES, address, size);
  }
  const int at = renew_copy(&env->heap_copy, env->copied + STACK_COPY_BYTES, USUAL_HEAP_COPY_BYTES,
                            address, size);
  return at < 0 ? at : STACK_COPY_BYTES + at;
}

__noinline int copy_object(__u64 address, __u64 size) {
  struct wick_env* env = get_env();
  if (!env || copy_holds(&env->heap_copy, address, size)) return 0;
  return fill_copy(&env->heap_copy, env->copied + STACK_COPY_BYTES, HEAP_COPY_BYTES, address, size);
}

// The native walk is over by now, so the stack's copy is free.
__noinline int copy_heap_frames(__u64 address, __u64 size) {
  struct wick_env* env = get_env();
  if (!env || copy_holds(&env->stack_copy, address, size)) return 0;
  __u64 below = address % WICK_PAGE_BYTES;
  if (below > STACK_COPY_BYTES - size) below = STACK_COPY_BYTES - size;
  return fill_copy(&env->stack_copy, env->copied, STACK_COPY_BYTES, address - below, below + size);
}

__noinline int copy_heap_frames_above(__u64 address, __u64 size) {
  struct wick_env* env = get_env();
  if (!env || copy_holds(&env->stack_copy, address, size)) return 0;
  return renew_copy(&env->stack_copy, env->copied, STACK_COPY_BYTES, address, size);
}

WICK_INLINE void wick_expect_frames_above(struct wick_env* env, __u64 address, __u32 size) {
  copy_heap_frames_above(address, size);
}

WICK_INLINE void wick_expect_object(struct wick_env* env, __u64 address, __u32 size) {
  copy_object(address, size);
}

WICK_INLINE void wick_expect_frames(struct wick_env* env, __u64 address, __u32 size) {
  copy_heap_frames(address, size);
}

WICK_INLINE int wick_read(struct wick_env* env, __u64 address, void* into, __u32 size) {
  __u64 at = (__u32)copy_user_memory(address, size);
  barrier_var(at);
  if (at > sizeof env->copied - size) {
    __builtin_memset(into, 0, size);
    return 0;
  }
  // Untrue, but both processors load unaligned words, and it spares a load for each byte.
  __builtin_memcpy(into, __builtin_assume_aligned(env->copied + at, 8), size);
  return 1;
}

WICK_INLINE int wick_read_heap(struct wick_env* env, __u64 address, void* into, __u32 size) {
  return wick_read(env, address, into, size);
}
