// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the JVM's own structures for the walker: the CodeBlob at an address, and a Method.
#pragma once

#include "runtime/hotspot/layout.h"
#include "wick/walk.h"

// A hop covers up to 254 segments, but a block that was merged from free ones takes one for each.
#define WICK_HOTSPOT_MAX_HOPS 64
#define WICK_HOTSPOT_FREE_SEGMENT 0xff
#define WICK_HOTSPOT_USUAL_SEGMENTS 96  // few methods are longer

// Zero if it cannot be read.
WICK_INLINE __u64 wick_hotspot_field(struct wick_env* env, __u64 address, __u32 size) {
  __u64 value = 0;
  return wick_read_heap(env, address, &value, size) ? value : 0;
}

// Each byte of a heap's segment map says how many segments to go back towards the block's start.
WICK_INLINE __u64 wick_hotspot_find_blob(struct wick_env* env, const struct wick_hotspot_layout* vm,
                                         __u64 address) {
  __u64 begin = 0;
  __u64 map = 0;
  for (int i = 0; i < WICK_HOTSPOT_HEAPS; ++i) {  // NOLINT(modernize-loop-convert): also C
    if (!wick_hotspot_holds(&vm->heaps[i].memory, address)) continue;
    begin = vm->heaps[i].memory.begin;
    map = vm->heaps[i].segment_map;
  }
  if (map == 0) return 0;
  __u64 segment = (address - begin) >> (vm->segment_bits & 15);
  const __u64 before =
      segment < WICK_HOTSPOT_USUAL_SEGMENTS ? segment : WICK_HOTSPOT_USUAL_SEGMENTS;
  wick_expect_object(env, map + segment - before, before + 1);
  for (int i = 0; i < WICK_HOTSPOT_MAX_HOPS; ++i) {
    __u8 hop = 0;
    if (!wick_read_heap(env, map + segment, &hop, 1) || hop == WICK_HOTSPOT_FREE_SEGMENT) break;
    if (hop == 0) return begin + (segment << (vm->segment_bits & 15)) + vm->heap_block_bytes;
    segment -= hop;
  }
  return 0;
}

WICK_INLINE struct wick_hotspot_range wick_hotspot_blob_range(struct wick_env* env,
                                                              const struct wick_hotspot_layout* vm,
                                                              __u64 blob) {
  const struct wick_hotspot_range range = {blob,
                                           blob + wick_hotspot_field(env, blob + vm->blob_size, 4)};
  return range;
}

// By the size of its header. Its name would do, but that page may never have been touched.
WICK_INLINE int wick_hotspot_is_nmethod(struct wick_env* env, const struct wick_hotspot_layout* vm,
                                        __u64 blob) {
  return wick_hotspot_field(env, blob + vm->blob_header_size, 2) == vm->nmethod_bytes;
}

// With the return address. Zero for code that declares no frame.
WICK_INLINE __u64 wick_hotspot_frame_bytes(struct wick_env* env,
                                           const struct wick_hotspot_layout* vm, __u64 blob) {
  const __u64 words = wick_hotspot_field(env, blob + vm->blob_frame_size, 4);
  return words < WICK_MAX_GUESSED_FRAME_BYTES / 8 ? words * 8 : 0;
}

// Where the prologue ends.
WICK_INLINE __u64 wick_hotspot_body(struct wick_env* env, const struct wick_hotspot_layout* vm,
                                    __u64 blob) {
  const __u64 code = wick_hotspot_field(env, blob + vm->blob_code, 8);
  return (vm->code_is_offset ? blob + (__u32)code : code) +
         (__s16)wick_hotspot_field(env, blob + vm->blob_frame_complete, 2);
}

// Zero if the method cannot be read. A hash of zero is one that could not be.
WICK_INLINE __u64 wick_hotspot_read_guard(struct wick_env* env,
                                          const struct wick_hotspot_layout* vm,
                                          __u64 const_method) {
  const __u64 pool = wick_hotspot_field(env, const_method + vm->const_method_pool, 8);
  const __u64 holder = pool != 0 ? wick_hotspot_field(env, pool + vm->pool_holder, 8) : 0;
  const __u64 name = holder != 0 ? wick_hotspot_field(env, holder + vm->class_name, 8) : 0;
  if (name == 0) return 0;
  const __u16 hash = wick_hotspot_field(env, name + vm->symbol_hash, 2);
  return wick_hotspot_method_guard(
      name, hash, wick_hotspot_field(env, const_method + vm->const_method_name, 2));
}
