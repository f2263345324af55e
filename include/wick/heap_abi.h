// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the probes on malloc keep for the agent.
#pragma once

#include "wick/abi.h"

#define WICK_MAX_BLOCKS 65536
#define WICK_MAX_HEAP_STACKS 16384
#define WICK_MAX_HEAPS 1024

enum wick_heap_record_type { WICK_RECORD_FORK = WICK_RECORD_PROBE, WICK_RECORD_EXEC };

struct wick_heap_record {
  struct wick_header header;
  __u32 pid;
  __u32 has_new_leader;  // another thread called exec, and the first one's probes went with it
};

struct wick_block_key {
  struct wick_process_key process;
  __u64 address;
};

// A sampled allocation that has not been freed.
struct wick_block {
  __u64 stack;  // the tag of the one sample that carried it
  __u64 weight;
};

// What one stack has allocated so far.
struct wick_allocated {
  __u64 bytes;
  __u64 squares;  // of its samples' weights in KiB
};

struct wick_heap {
  __u64 samples;
  __u64 missed;  // were never seen to return, or found no room
  __u64 is_exiting;
};

static_assert(sizeof(struct wick_heap_record) == 12, "both compilers agree");
static_assert(sizeof(struct wick_block_key) == 24, "a key has no padding");
static_assert(sizeof(struct wick_block) == 16, "both compilers agree");
static_assert(sizeof(struct wick_allocated) == 16, "both compilers agree");
static_assert(sizeof(struct wick_heap) == 24, "both compilers agree");
