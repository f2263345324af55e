// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where CPython keeps dictionaries and attributes, and OpenTelemetry's SDK its current span.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/context/layout.h"

struct wick_python_objects {
  __u8 minor;
  __u8 head;  // the size of a PyObject, which ends with its type
  __u8 tuple_items;
  __u8 text_ascii, text_wide, text_kind_bit;
  __u16 type_keys;  // PyHeapTypeObject.ht_cached_keys
};

// The addresses of objects that last as long as their modules.
struct wick_python_spans {
  struct wick_python_objects objects;
  __u64 variable;  // the ContextVar
  __u64 span_key;
  __u64 name, context, parent, end_time;  // the names of a span's attributes
  __u32 variable_hash;
  __u32 thread_context;  // PyThreadState.context
};
