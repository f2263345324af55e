// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where a process keeps what its threads are working on, and the notes that a reader takes of it.
// Compiled as BPF C and as C++.
#pragma once

#include "wick/abi.h"

enum wick_context_kind {
  WICK_CONTEXT_NONE,
  WICK_CONTEXT_GO,
  WICK_CONTEXT_RECORD,
  WICK_CONTEXT_PYTHON,
  WICK_CONTEXT_HOTSPOT,
  WICK_CONTEXT_V8,
};

#define WICK_CONTEXT_LAYOUT_WORDS 12

struct wick_context_layout {
  __u64 kind;
  __u64 words[WICK_CONTEXT_LAYOUT_WORDS];  // a struct of that kind's own
};

struct wick_go_labels {
  __u32 offset;  // in runtime.g
  __u32 is_map;  // until Go 1.23
};

// A thread-local variable.
struct wick_tls {
  __u64 offset;  // from the thread pointer or, with a module, from that one's block
  __u64 module;
};

// A note is a head, and then its bytes in whole words. Pieces of one text come from its end.
enum wick_note_tag {
  WICK_NOTE_TRACE_ID,
  WICK_NOTE_SPAN_ID,
  WICK_NOTE_PARENT_ID,
  WICK_NOTE_ROOT_ID,
  WICK_NOTE_SPAN_NAME,
  WICK_NOTE_ROOT_NAME,
  WICK_NOTE_ROUTE,  // what the root's name will end in, once it is finished
  WICK_NOTE_KEY,    // of a Go label, whose value is the next note
  WICK_NOTE_VALUE,
};

enum wick_note_form {
  WICK_NOTE_UNREADABLE,
  WICK_NOTE_BYTES,
  WICK_NOTE_UTF8,
  WICK_NOTE_LATIN1,
  WICK_NOTE_UTF16,
  WICK_NOTE_UTF32,
  WICK_NOTE_DIGITS,  // of a Python integer: 30 bits in each 32, from the lowest
};

#define WICK_MAX_NOTE_BYTES 256
#define WICK_MAX_CONTEXT_WORDS 256

WICK_INLINE __u64 wick_note_head(__u64 tag, __u64 form, __u64 bytes) {
  return tag << 32 | form << 16 | bytes;
}

// Each has a reader called wick_NAME_context.
#define WICK_SPAN_READERS(X) X(python, PYTHON) X(hotspot, HOTSPOT) X(v8, V8)
