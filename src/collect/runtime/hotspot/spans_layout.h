// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where a JVM keeps the parts of an object, and OpenTelemetry's SDK its current span.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/context/layout.h"

// Where generated code keeps its JavaThread.
#define WICK_HOTSPOT_THREAD_REGISTER (WICK_ARM64 ? 28 : 15)

// The __u8 and __u16 members are offsets, unless their names say otherwise.
struct wick_hotspot_objects {
  __u64 oop_base;
  __u8 oop_shift, oop_bytes;
  __u8 class_word, class_shift, class_bytes;
  __u8 array_length, array_bytes, array_objects;
  __u8 string_value, string_coder;             // with no coder, the value is an array of chars
  __u16 thread_object, os_thread, pthread_id;  // JavaThread and OSThread
  __u16 virtual_thread;                        // 0 before JDK 19
  __u16 has_handles;                           // from JDK 16
};

struct wick_hotspot_spans {
  struct wick_hotspot_objects objects;
  __u64 context_class, span_class;  // as an object's header has them
  __u32 hash;                       // of the ThreadLocal
  __u16 thread_locals, map_table, entry_key, entry_value, local_hash;
  __u16 context_entries, key_name;
  __u16 span_ids, span_parent, span_name, span_end;
  __u16 trace_id, span_id, is_remote, is_valid;
};
