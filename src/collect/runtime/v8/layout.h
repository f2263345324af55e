// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the walker knows about a build of V8, and the frames that it reports.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/layout.h"

// Fields count from an object's start, which is one less than a pointer to it.
struct wick_v8_layout {
  __u64 builtins_start;  // offsets in the file
  __u64 builtins_end;
  __u32 map_type;
  __u32 function_shared;
  __u32 shared_script;
  __u32 shared_literal_id;
  __u32 shared_unique_id;  // 0 until V8 11.3
  __u32 script_id;
  __u32 bytecode_type;
  __u32 bytecode_start;
  __u32 regexp_frame_type;
  __u32 wasm_frame_type;
};
#define WICK_V8_NO_FRAME_TYPE 0xffff

// Around a frame pointer (frame-constants.h). Only the last three are in every frame.
struct wick_v8_slots {
  __u64 bytecode_offset;
  __u64 bytecode;
  __u64 argument_count;
  __u64 function;
  __u64 context_or_type;
  __u64 caller_fp;
  __u64 caller_pc;
};
#define WICK_V8_SLOT(name)                               \
  (__builtin_offsetof(struct wick_v8_slots, caller_fp) - \
   __builtin_offsetof(struct wick_v8_slots, name))

// How far interrupted code is with its frame.
enum wick_v8_stage {
  WICK_V8_IN_BODY,
  WICK_V8_ENTERING,   // the return address is where the call left it
  WICK_V8_SAVED_FP,   // it is under the caller's frame pointer, on top of the stack
  WICK_V8_FILLING,    // the frame is linked, and does not hold the function
  WICK_V8_LEFT,       // the return address is back, and the frame was popped just now
  WICK_V8_RETURNING,  // it is back, and nothing is left of the frame
};

// How far into a builtin it is believed to have no frame.
#define WICK_V8_FRAMELESS_BYTES 512

// A frame of one word is one of these.
#define WICK_V8_UNREADABLE 0
#define WICK_V8_REGEXP 1

// One of two words is other generated code, such as WebAssembly. Its head has the pc, and the
// second word may be a WebAssembly instance.
#define WICK_V8_OTHER_CODE_WORDS 2

// Any other is a JavaScript function's:
//
//   head     its SharedFunctionInfo, and flags
//   word 1   its check << 32 | the four bytes at the pc
//   word 2   the pc, and above it any bytecode offset that fits
//
// With WICK_V8_NO_PC, word 1 ends in a bytecode offset or 0, and word 2 is the BytecodeArray.
#define WICK_V8_FRAME_WORDS 3
#define WICK_V8_ADDRESS_BITS 48
#define WICK_V8_ADDRESS_MASK ((1ULL << WICK_V8_ADDRESS_BITS) - 1)
#define WICK_V8_NO_PC (1ULL << 56)
// The function is a guess, which word 2 must bear out.
#define WICK_V8_UNCONFIRMED (1ULL << 57)

WICK_INLINE int wick_v8_is_object(__u64 value) {
  return (value & 3) == 1 && value <= WICK_V8_ADDRESS_MASK;
}

// Tells a function from others that had its address before or will have it later. `serial` is its
// unique id or, where V8 has none, its script's.
WICK_INLINE __u32 wick_v8_check(__u32 literal_id, __u32 serial) {
  return serial * 0x9e3779b1U + literal_id;
}
