// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where CPython keeps its threads and frames, and the words that its walkers emit.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/chain.h"

// How a run of Python frames is tied to the native frame that evaluates it.
enum wick_python_anchor {
  WICK_PYTHON_BY_COUNT,        // up to 3.10: each frame has a native frame of its own
  WICK_PYTHON_BY_CFRAME,       // 3.11: the loop keeps a _PyCFrame among its locals
  WICK_PYTHON_BY_ENTRY_FRAME,  // 3.12 on: it keeps a _PyInterpreterFrame there
};

// FRAME_OWNED_BY_CSTACK, and from 3.14 FRAME_OWNED_BY_INTERPRETER.
#define WICK_PYTHON_ENTRY_OWNER 3

// Other fields are offsets within the struct that their comment names.
struct wick_python_layout {
  __u64 interpreters;  // from the runtime's base to _PyRuntime.interpreters.head
  struct wick_span text;
  struct wick_span loop;       // _PyEval_EvalFrameDefault
  struct wick_span cold_loop;  // the part that the compiler moved out of it
  struct wick_span jit_entry;  // through which, from 3.15, the loop calls compiled code
  __u32 anchor;
  __u32 interpreter_next, interpreter_threads;       // PyInterpreterState
  __u32 thread_next, thread_interpreter, thread_id;  // PyThreadState
  __u32 thread_frame;                                // its frame, or its _PyCFrame
  __u32 has_cframe, cframe_frame, cframe_previous;   // _PyCFrame
  // PyFrameObject, or _PyInterpreterFrame from 3.11. The flag is is_entry, then owner.
  __u32 frame_previous, frame_code, frame_instruction, frame_flag, frame_globals;
  __u32 frame_bytecode_copy;  // 0 unless threads have copies of the bytecode
  __u32 instruction_shift;    // from f_lasti to bytes
  // PyCodeObject. co_name follows co_filename, and from 3.11 co_qualname follows that.
  __u32 code_first_line, code_filename, code_bytecode, code_bytecode_copies;
  __u32 text_length, text_ascii;  // PyASCIIObject and its size. The hash follows the length.
  __u32 jit_is_frameless;         // in 3.13
};

// A WICK_CHAIN_FRAME has a code object's address, then check << WICK_PYTHON_INSTRUCTION_BITS |
// bytecode offset, then up to 3.10 the frame's globals. In a process that is ending, the texts of
// its name and its file take the place of those.
#define WICK_PYTHON_INSTRUCTION_BITS 24
#define WICK_PYTHON_INSTRUCTION_MASK ((1ULL << WICK_PYTHON_INSTRUCTION_BITS) - 1)

struct wick_python_code {
  __u64 digest;    // of the object's own fields
  __u64 texts[3];  // the file, the name, and the qualified name or, up to 3.10, the line table
  __u64 serial;    // from 3.12; else 0
};

WICK_INLINE int wick_python_read_code(wick_reader read, void* source,
                                      const struct wick_python_layout* layout, __u64 address,
                                      struct wick_python_code* code) {
  // The first line and the constants after it, which from 3.12 end with a serial number.
  __u64 words[4] = {0, 0, 0, 0};
  if (!read(source, address + layout->code_first_line, words, 28)) return 0;
  code->serial = layout->anchor == WICK_PYTHON_BY_ENTRY_FRAME ? words[3] : 0;
  __u64 digest = 0;
  // NOLINTBEGIN(modernize-loop-convert): this is C too.
  for (int i = 0; i < 4; ++i) digest = wick_mix(digest, words[i]);
  if (!read(source, address + layout->code_filename, code->texts, sizeof code->texts)) return 0;
  for (int i = 0; i < 3; ++i) digest = wick_mix(digest, code->texts[i]);
  // NOLINTEND(modernize-loop-convert)
  code->digest = digest;
  return 1;
}

// Tells a code object from a later one at its address. The allocator hands out the same blocks in
// the same order, so pointers are not enough: the texts are sampled too. 0 if they are unreadable.
WICK_INLINE __u64 wick_python_check(wick_reader read, void* source,
                                    const struct wick_python_layout* layout,
                                    const struct wick_python_code* code) {
  const __u64* words = code->texts;
  __u64 check = code->digest;
  __u64 value = 0;
  if (!read(source, words[0] + layout->text_length, &value, 8)) return 0;
  check = wick_mix(check, value);
  if (!read(source, words[0] + layout->text_ascii + value - 8, &value, 8)) return 0;
  check = wick_mix(check, value);
  if (!read(source, words[1] + layout->text_length + 8, &value, 8)) return 0;
  check = wick_mix(check, value);
  if (layout->anchor != WICK_PYTHON_BY_COUNT && words[2] != words[1]) {
    if (!read(source, words[2] + layout->text_ascii, &value, 8)) return 0;
    check = wick_mix(check, value);
  }
  return check >> WICK_PYTHON_INSTRUCTION_BITS | 1;
}
