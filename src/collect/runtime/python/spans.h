// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the current span of OpenTelemetry's Python SDK, from the thread's context variables.
#pragma once

#include "runtime/python/dicts.h"

#define WICK_PYTHON_MAX_ENTRIES 32
#define WICK_PYTHON_TRIE_LEVELS 7
#define WICK_PYTHON_MAX_NESTED_SPANS 6
#define WICK_PYTHON_NEIGHBOURS 256

WICK_INLINE const struct wick_python_spans* wick_python_sdk(void) {
  return (const struct wick_python_spans*)wick_context_words();
}

// Names are interned, so equal ones are the same object.
WICK_ROUTINE __u64 wick_python_find(__u64 keys, __u64 values, __u64 key) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  if (!sdk || keys == 0) return 0;
  const struct wick_python_entries entries = wick_python_entries_of(&sdk->objects, keys);
  __u64 at = entries.first_key;
  for (__u64 i = 0; i < WICK_PYTHON_MAX_ENTRIES && i < entries.count; ++i, at += entries.stride) {
    if (wick_peek(at) == key) return wick_peek(values != 0 ? values + 8 * i : at + 8);
  }
  return 0;
}

WICK_ROUTINE __u64 wick_python_attribute(__u64 object, __u64 name) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  if (!sdk || object == 0) return 0;
  const struct wick_python_dict attributes = wick_python_attributes(&sdk->objects, object);
  return wick_python_find(attributes.keys, attributes.values, name);
}

// `context` is the SDK's, which is a dictionary.
WICK_INLINE __u64 wick_python_span_in(const struct wick_python_spans* sdk, __u64 context) {
  if (context == 0) return 0;
  const struct wick_python_dict dict = wick_python_dict_at(&sdk->objects, context);
  return wick_python_find(dict.keys, dict.values, sdk->span_key);
}

WICK_INLINE __u64 wick_count_bits(__u32 bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// Through a hash trie (hamt.c). A full node starts with a pointer, and a sparse one with its size.
WICK_ROUTINE __u64 wick_python_variable(__u64 node) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  for (__u32 level = 0; sdk && node != 0 && level < WICK_PYTHON_TRIE_LEVELS; ++level) {
    const __u64 body = node + sdk->objects.head;
    const __u32 branch = sdk->variable_hash >> 5 * level & 31;
    if (wick_peek(body) - 1 >= 64) {
      node = wick_peek(body + 8ULL * branch);
      continue;
    }
    const __u32 bitmap = wick_peek32(body + 8);
    if (!(bitmap >> branch & 1)) return 0;
    const __u64 pair = body + 16 + 16 * wick_count_bits(bitmap & ((1U << branch) - 1));
    const __u64 key = wick_peek(pair);
    node = wick_peek(pair + 8);
    if (key != 0) return key == sdk->variable ? node : 0;
  }
  return 0;
}

WICK_ROUTINE int wick_python_note_text(__u64 tag, __u64 text) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  if (!sdk || wick_python_type(&sdk->objects, text) != wick_python_type(&sdk->objects, sdk->name))
    return 0;
  const __u64 state = wick_peek(text + sdk->objects.head + 16) >> sdk->objects.text_kind_bit;
  const __u64 width = state & 7;
  const __u64 form = width == 1 ? WICK_NOTE_LATIN1 : width == 2 ? WICK_NOTE_UTF16 : WICK_NOTE_UTF32;
  const __u64 start = text + (state & 16 ? sdk->objects.text_ascii : sdk->objects.text_wide);
  return state & 8 ? wick_note(tag, form, start, wick_peek(text + sdk->objects.head) * width) : 0;
}

// A SpanContext is a tuple: the trace's id, the span's, and whether it is remote.
WICK_INLINE __u64 wick_python_item(const struct wick_python_spans* sdk, __u64 tuple, __u64 index) {
  return wick_peek(tuple + sdk->objects.tuple_items + 8 * index);
}

WICK_INLINE __u64 wick_python_digits(const struct wick_python_spans* sdk, __u64 number) {
  return wick_peek(number + sdk->objects.head) >> (sdk->objects.minor >= 12 ? 3 : 0);
}

WICK_ROUTINE int wick_python_note_id(__u64 tag, __u64 ids) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  if (!sdk) return 0;
  const __u64 number = wick_python_item(sdk, ids, tag == WICK_NOTE_TRACE_ID ? 0 : 1);
  return wick_note(tag, WICK_NOTE_DIGITS, number + sdk->objects.head + 8,
                   4 * wick_python_digits(sdk, number));
}

// The SpanContext of the span's parent, or 0 if it has none in this process.
WICK_INLINE __u64 wick_python_parent_ids(const struct wick_python_spans* sdk, __u64 span,
                                         __u64 ids) {
  const __u64 parent = wick_python_attribute(span, sdk->parent);
  if (wick_python_type(&sdk->objects, parent) != wick_python_type(&sdk->objects, ids)) return 0;
  return wick_python_digits(sdk, wick_python_item(sdk, parent, 2)) == 0 ? parent : 0;
}

// Nothing leads from a span to its parent. But making it current made a Token that holds the
// context before, and the collector lists objects roughly in the order of their making.
WICK_ROUTINE __u64 wick_python_next_token(__u64 object) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  if (!sdk || sdk->objects.head > 16) return 0;
  for (int i = 0; i < WICK_PYTHON_NEIGHBOURS; ++i) {
    object = (wick_peek(object - 16) & ~7ULL) + 16;
    if (object == 16) break;
    if (wick_peek(object + 24) == sdk->variable) return object;
  }
  return 0;
}

WICK_INLINE __u64 wick_python_parent_span(const struct wick_python_spans* sdk, __u64 span,
                                          __u64 parent_ids) {
  for (int i = 0; i < 3; ++i) {
    span = wick_python_next_token(span);
    if (span == 0) break;
    const __u64 parent = wick_python_span_in(sdk, wick_peek(span + 32));
    if (wick_python_attribute(parent, sdk->context) == parent_ids) return parent;
  }
  return 0;
}

WICK_INLINE void wick_python_note_root(const struct wick_python_spans* sdk, __u64 span, __u64 ids) {
  for (int i = 0; i < WICK_PYTHON_MAX_NESTED_SPANS && span != 0; ++i) {
    const __u64 parent_ids = wick_python_parent_ids(sdk, span, ids);
    if (parent_ids == 0) {
      wick_python_note_id(WICK_NOTE_ROOT_ID, ids);
      wick_python_note_text(WICK_NOTE_ROOT_NAME, wick_python_attribute(span, sdk->name));
      return;
    }
    wick_python_note_id(WICK_NOTE_PARENT_ID, parent_ids);
    span = wick_python_parent_span(sdk, span, parent_ids);
    ids = parent_ids;
  }
}

WICK_ROUTINE int wick_python_context(void) {
  const struct wick_python_spans* sdk = wick_python_sdk();
  const struct wick_thread* thread = wick_context_thread();
  const __u64 context = sdk && thread ? wick_peek(thread->state + sdk->thread_context) : 0;
  if (context == 0) return 0;
  const __u64 variables = wick_peek(context + sdk->objects.head + 8);
  const __u64 span =
      wick_python_span_in(sdk, wick_python_variable(wick_peek(variables + sdk->objects.head)));
  // One that is not recorded has no name, and may be another process's.
  const __u64 name = wick_python_attribute(span, sdk->name);
  const __u64 ids = name != 0 ? wick_python_attribute(span, sdk->context) : 0;
  if (ids == 0) return 0;
  // A callback keeps the context of the request that set it up. An end time is an integer.
  if (wick_python_type(&sdk->objects, wick_python_attribute(span, sdk->end_time)) ==
      wick_python_type(&sdk->objects, wick_python_item(sdk, ids, 0))) {
    return 0;
  }
  wick_python_note_id(WICK_NOTE_TRACE_ID, ids);
  wick_python_note_id(WICK_NOTE_SPAN_ID, ids);
  wick_python_note_text(WICK_NOTE_SPAN_NAME, name);
  wick_python_note_root(sdk, span, ids);
  return 0;
}
