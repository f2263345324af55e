// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where V8 keeps an object's properties, and Node.js the values of its AsyncLocalStorages.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/context/layout.h"

struct wick_v8_spans {
  __u64 isolate;      // from the thread pointer
  __u32 frame;        // in the Isolate: its continuation-preserved embedder data
  __u32 map_type;     // JS_MAP_TYPE
  __u32 descriptors;  // in a Map
  __u32 descriptors_header;
};
