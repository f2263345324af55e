// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where Ruby keeps its frames, and the words that its walkers emit. Compiled as BPF C and as C++.
#pragma once

#include "runtime/chain.h"

struct wick_ruby_layout {
  struct wick_span text;
  struct wick_span loop;  // vm_exec, which calls the core or the JIT's code
  struct wick_span core;  // vm_exec_core
  struct wick_span cold_core;
  __u32 frame_bytes;  // rb_control_frame_t
  __u32 unused;
};

// These are the same in 3.1 to 4.0.
#define WICK_RUBY_CODE_BODY 16  // rb_iseq_t
#define WICK_RUBY_BODY_LOCATION 64
struct wick_ruby_location {
  __u64 path;
  __u64 base_label;
  __u64 label;
  __u64 first_line;  // a Fixnum in 3.1, and later its low half
};
struct wick_ruby_method {  // rb_callable_method_entry_t
  __u64 flags;
  __u64 defined_class;
  __u64 definition;
  __u64 called_id;
  __u64 owner;
};

// An object of the VM's own, and which.
#define WICK_RUBY_MEMO_MASK 0xf01f
#define WICK_RUBY_SPECIAL_VARIABLES 0x201a
#define WICK_RUBY_METHOD 0x601a
#define WICK_RUBY_CODE 0x701a

// A WICK_CHAIN_FRAME has the address of its code, or 0 for a method in C. Then come check <<
// WICK_RUBY_INSTRUCTION_BITS | the index of its next instruction, and the class that owns its
// method, or 0 outside any. That has WICK_RUBY_IS_BLOCK_METHOD if the code is the block that
// define_method was given. Where the code does not have the method's name, a last word has its
// symbol, below bits that tell one definition from another.
//
// The method's own entry would say all that, but `bind` makes a new one for each call.
#define WICK_RUBY_INSTRUCTION_BITS 24
#define WICK_RUBY_INSTRUCTION_MASK ((1ULL << WICK_RUBY_INSTRUCTION_BITS) - 1)
#define WICK_RUBY_IS_BLOCK_METHOD 1ULL
#define WICK_RUBY_SYMBOL_BITS 36

// Tells code from any later at its address, and sets `instructions` to where its are. 0 if it is
// no code.
WICK_INLINE __u64 wick_ruby_check(wick_reader read, void* source, __u64 code, __u64* instructions) {
  __u64 words[4];
  if (!read(source, code, words, 24) || (words[0] & WICK_RUBY_MEMO_MASK) != WICK_RUBY_CODE)
    return 0;
  const __u64 body = words[WICK_RUBY_CODE_BODY / 8];
  // Its type and size, and its instructions.
  if (!read(source, body, words, 16)) return 0;
  *instructions = words[1];
  __u64 check = wick_mix(wick_mix(0, words[0]), words[1]);
  if (!read(source, body + WICK_RUBY_BODY_LOCATION, words, sizeof(struct wick_ruby_location)))
    return 0;
  // NOLINTNEXTLINE(modernize-loop-convert): this is C too.
  for (int i = 0; i < 4; ++i) check = wick_mix(check, words[i]);
  return check >> WICK_RUBY_INSTRUCTION_BITS | 1;
}
