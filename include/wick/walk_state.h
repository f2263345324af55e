// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// A stack walk in progress, and the frames it gives. The kernel can hand an unfinished walk to the
// agent, so this crosses the ring buffer. Compiled as BPF C and as C++.
#pragma once

#include <linux/types.h>

#include "wick/arch.h"
#include "wick/unwind_rule.h"

#define WICK_INLINE static inline __attribute__((always_inline, unused))

// Kernel and user frames together.
#define WICK_MAX_FRAMES 1000
#define WICK_MAX_STEP_WORDS 16

// A frame is one word: a kind in the top 4 bits and a payload. Addresses are those to look up: a
// return address has had 1 subtracted, so that it lies within its call.
enum wick_frame_kind {
  WICK_FRAME_FILE,       // file id << WICK_FRAME_OFFSET_BITS | offset in that file
  WICK_FRAME_ANONYMOUS,  // an address in code that no file holds
  WICK_FRAME_RUNTIME,    // a language runtime's own; see runtime/layout.h
  WICK_FRAME_NAMED,      // what the agent has made of one of those
  WICK_FRAME_HINT,       // no frame, but a runtime's note about the next one
};
#define WICK_FRAME_KIND_SHIFT 60
#define WICK_FRAME_OFFSET_BITS 36
#define WICK_FRAME_OFFSET_MASK ((1ULL << WICK_FRAME_OFFSET_BITS) - 1)
#define WICK_FRAME_PAYLOAD_MASK ((1ULL << WICK_FRAME_KIND_SHIFT) - 1)
#define WICK_MAX_FILE_ID ((1U << (WICK_FRAME_KIND_SHIFT - WICK_FRAME_OFFSET_BITS)) - 1)

WICK_INLINE __u64 wick_frame(__u64 kind, __u64 payload) {
  return kind << WICK_FRAME_KIND_SHIFT | (payload & WICK_FRAME_PAYLOAD_MASK);
}

WICK_INLINE __u64 wick_file_frame(__u64 file_id, __u64 offset) {
  return wick_frame(WICK_FRAME_FILE,
                    file_id << WICK_FRAME_OFFSET_BITS | (offset & WICK_FRAME_OFFSET_MASK));
}

enum wick_walk_status {
  WICK_WALK_MORE,         // not over yet
  WICK_WALK_ROOT,         // the thread's first frame was reached
  WICK_WALK_NEEDS_TABLE,  // stopped before a frame, and can go on from there once it has a table
  WICK_WALK_TRUNCATED,
  WICK_WALK_NO_UNWIND_INFO,
  WICK_WALK_UNSUPPORTED_RULE,
  WICK_WALK_UNREADABLE_STACK,
  WICK_WALK_BAD_ADDRESS,
  WICK_WALK_32_BIT,
  WICK_WALK_BAD_RUNTIME_FRAME,
  WICK_WALK_UNREAD_RUNTIME,  // from the agent only
  WICK_WALK_NOT_MINE,        // from a runtime's walker only
};

// Most frames never use a register that their callee saved, so it is read only when needed.
enum wick_register_state { WICK_REGISTER_KNOWN, WICK_REGISTER_SAVED_AT, WICK_REGISTER_LOST };
struct wick_register {
  __u64 value;  // or where it is saved
  __u64 state;
};

struct wick_walk {
  __u64 pc;
  __u64 sp;
  struct wick_register fp;
  struct wick_register aux;
  __u64 registers[WICK_REGISTER_COUNT];  // all of them, as of the innermost interruption
  __u64 thread_pointer;
#if WICK_ARM64
  __u64 glibc_thread;  // see walk_arm64.h for these two
  __u64 address_mask;
#endif
  __u64 goroutine;  // see wick_go_goroutine
  __u64 runtime_state[4];
  __u64 runtime_thread;  // its state, if a chain walker has found that
  __u16 depth;
  __u8 interrupted;      // `registers` belong to this frame
  __u8 pc_is_return;     // pc follows the instruction that this frame is in
  __u8 guessed;          // this frame was reached by trusting the frame pointer
  __u8 is_first_frame;   // the thread has not run yet, so its stack holds nothing
  __u8 goroutine_known;  // `goroutine` has been looked for
  __u8 is_late;          // the agent is finishing the walk, so the heap has moved on
};

// What lies at an address.
struct wick_code {
  __u64 frame;
  struct wick_rule rule;
  __u32 in_runtime;  // the file holds a language runtime
  __u32 is_shared;   // no file holds it, and it lies in shared memory
};

// See wick_text.
#define WICK_TEXT_WAS_SENT (1ULL << 63)
#define WICK_MAX_TEXT_BYTES 512

// Starts a walk from `walk->registers`.
WICK_INLINE void wick_walk_from_registers(struct wick_walk* walk, __u64 pc) {
  walk->pc = pc;
  walk->sp = walk->registers[WICK_REGISTER_SP];
  walk->fp.value = walk->registers[WICK_REGISTER_FP];
  walk->fp.state = WICK_REGISTER_KNOWN;
  walk->aux.value = walk->registers[WICK_REGISTER_AUX];
  walk->aux.state = WICK_REGISTER_KNOWN;
  walk->interrupted = 1;
  walk->pc_is_return = 0;
  walk->guessed = 0;
}

WICK_INLINE __u64 wick_walk_address(const struct wick_walk* walk) {
  return walk->pc - walk->pc_is_return;
}
