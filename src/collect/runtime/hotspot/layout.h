// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the HotSpot walker knows about one JVM, and the frames that it reports. Compiled as BPF C
// and as C++.
#pragma once

#include "runtime/layout.h"

#define WICK_HOTSPOT_HEAPS 3
#define WICK_HOTSPOT_FRAMED_ENTRIES 4  // bytecode or native, each synchronized or not

struct wick_hotspot_range {
  __u64 begin;
  __u64 end;
};

// From the start of the interpreter.
struct wick_hotspot_span {
  __u32 begin;
  __u32 end;
};

// A CodeHeap as reserved, so this stays true while it grows.
struct wick_hotspot_heap {
  struct wick_hotspot_range memory;
  __u64 segment_map;
};

// Where a virtual thread's frames lie on the Java heap. From `tail` on, these are offsets.
struct wick_hotspot_chunks {
  __u64 oop_base;
  __u8 oop_shift;
  __u8 oop_bytes;  // 0 if these frames cannot be read
  __u8 tail;       // of a Continuation: its newest StackChunk
  __u8 parent;
  __u8 sp;
  __u8 bottom;  // until JDK 22, the size of the arguments that lie beyond it
  __u8 size;    // 0 once it is not needed
  __u8 stack;
};

// The __u16 members are offsets and sizes from VMStructs.
struct wick_hotspot_layout {
  struct wick_hotspot_heap heaps[WICK_HOTSPOT_HEAPS];
  struct wick_hotspot_range code_cache;
  struct wick_hotspot_range interpreter;
  struct wick_hotspot_range libjvm;
  __u64 call_stub_return;
  // The interpreter's method entries, and the parts of them in which the callee has a frame.
  struct wick_hotspot_span entries;
  struct wick_hotspot_span framed[WICK_HOTSPOT_FRAMED_ENTRIES];

  __u16 heap_block_bytes;
  __u16 blob_size;
  __u16 blob_header_size;
  __u16 blob_frame_size;
  __u16 blob_frame_complete;
  __u16 blob_code;  // an address, or an offset if `code_is_offset`
  __u16 nmethod_bytes;
  __u16 nmethod_compile_id;
  __u16 nmethod_stubs;
  __u16 nmethod_original_pc;
  __u16 method_const;
  __u16 const_method_bytes;
  __u16 const_method_pool;
  __u16 const_method_code_size;
  __u16 const_method_name;
  __u16 pool_holder;
  __u16 class_name;
  __u16 symbol_hash;
  __u8 segment_bits;
  __u8 code_is_offset;
  __u8 mentions_sites;  // each place in a method, not only the method
  // On arm64: where a caller passes its sp, and how far into a framed part it is stored.
  __u8 caller_sp_register;
  __u32 unfilled_bytes;
  __u32 is_jdk_8;  // its interpreter has shorter frames, and its polls are longer
  struct wick_hotspot_chunks chunks;
};

// A frame is two words. The head's payload is kind << 56 | place << 40 or 32 | guard, where the
// guard tells the agent whether the second word still points to the same thing.
enum wick_hotspot_kind {
  WICK_HOTSPOT_UNKNOWN,
  WICK_HOTSPOT_INTERPRETED,  // a Method; bytecode index << 40 | wick_hotspot_method_guard
  WICK_HOTSPOT_COMPILED,     // an nmethod; pc's offset in it << 32 | compile id
  WICK_HOTSPOT_STUB,         // any other CodeBlob; offset of the entry called << 32 | its size
};
#define WICK_HOTSPOT_FRAMES_ON_HEAP 0  // in place of a stub's address
#define WICK_HOTSPOT_KIND_SHIFT 56
#define WICK_HOTSPOT_BCI_SHIFT 40
#define WICK_HOTSPOT_NO_BCI 0xffffU
#define WICK_HOTSPOT_OFFSET_SHIFT 32
#define WICK_HOTSPOT_OFFSET_MASK 0xffffffU  // 0: no place in particular
#define WICK_HOTSPOT_HASH_MASK 0xffffU

// An unloaded class's memory often goes to another of the same shape. What differs is the Symbol
// that names it, and each Symbol has a random hash.
WICK_INLINE __u64 wick_hotspot_method_guard(__u64 class_name, __u16 hash, __u16 name_index) {
  return ((class_name ^ (__u64)name_index << 48) * 0x9e3779b97f4a7c15ULL) >> 40 << 16 | hash;
}

// ZGC keeps its colours in the low 16 bits of a pointer on the heap. On x86-64 the address starts
// just above the one bit of 12 to 15 that is set.
WICK_INLINE __u64 wick_hotspot_uncoloured(__u64 pointer) {
  if (pointer >> 16 == 0) return 0;
  if (pointer >> 48 == 0) return pointer;
  if (WICK_ARM64 || (pointer & 0x7000) == 0) return pointer >> 16;
  return pointer >> (pointer & 0x1000 ? 13 : pointer & 0x2000 ? 14 : 15);
}

WICK_INLINE int wick_hotspot_holds(const struct wick_hotspot_range* range, __u64 address) {
  return address - range->begin < range->end - range->begin;
}
