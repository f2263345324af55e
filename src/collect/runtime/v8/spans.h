// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the current span of OpenTelemetry's JavaScript SDK, from the thread's AsyncContextFrame.
// Offsets count from a tagged pointer, and so are one less than V8's own.
#pragma once

#include "runtime/context/env.h"
#include "runtime/v8/layout.h"
#include "runtime/v8/spans_layout.h"

#define WICK_V8_MAX_PROPERTIES 40
#define WICK_V8_MAX_MAP_ENTRIES 12
#define WICK_V8_MAX_PIECES 4
#define WICK_V8_FIRST_NON_STRING 128
#define WICK_V8_FIRST_OBJECT 1024  // no type below this has properties
#define WICK_V8_ONE_BYTE 8
enum { WICK_V8_SEQUENTIAL = 0, WICK_V8_CONS = 1, WICK_V8_SLICED = 3, WICK_V8_THIN = 5 };

// A name is known by its length and its last seven characters.
WICK_INLINE __u64 wick_v8_digest(const char* name, __u64 length) {
  __u64 digest = 0;
  for (__u64 i = 1; i <= 7; ++i) digest = digest << 8 | (i <= length ? (__u8)name[length - i] : 0);
  return digest << 8 | length;
}
#define WICK_V8_NAME(text) wick_v8_digest(text, sizeof(text) - 1)

WICK_INLINE const struct wick_v8_spans* wick_v8_sdk(void) {
  return (const struct wick_v8_spans*)wick_context_words();
}

WICK_INLINE __u64 wick_v8_type(__u64 value) {
  return wick_v8_is_object(value) ? wick_peek32(wick_peek(value - 1) + 11) & 0xffff
                                  : WICK_V8_FIRST_NON_STRING + 1;
}

WICK_INLINE __u64 wick_v8_length(__u64 string) {
  return wick_peek32(string + 11);
}

WICK_ROUTINE int wick_v8_has_name(__u64 string, __u64 digest) {
  const __u64 length = digest & 0xff;
  if (wick_v8_length(string) != length) return 0;
  const __u64 ignored = length < 7 ? 8 * (8 - length) : 8;
  return (wick_peek(string + 7 + length) ^ digest) >> ignored == 0;
}

#define WICK_V8_NO_FIELD 1
#define WICK_V8_OUTSIDE 2  // added to an offset in the object's array of further properties

// The offset of a field in objects of that Map.
WICK_ROUTINE __u64 wick_v8_place(__u64 map, __u64 descriptors, __u64 name) {
  const __u64 count = wick_peek32(map + 15) >> 10 & 0x3ff;
  for (__u64 i = 0; i < WICK_V8_MAX_PROPERTIES && i < count; ++i, descriptors += 24) {
    if (!wick_v8_has_name(wick_peek(descriptors), name)) continue;
    const __u64 details = wick_peek(descriptors + 8) >> 32;
    if (details & 32) break;  // an accessor
    const __u64 index = details >> 19 & 0x3ff;
    const __u64 sizes = wick_peek(map + 7);
    const __u64 first = sizes >> 8 & 0xff;
    const __u64 inside = (sizes & 0xff) - first;
    return index < inside ? 8 * (first + index) : 8 * (2 + index - inside) + WICK_V8_OUTSIDE;
  }
  return WICK_V8_NO_FIELD;
}

// Zero if it has no such field of its own, or keeps its properties in a dictionary.
WICK_ROUTINE __u64 wick_v8_property(__u64 object, __u64 name) {
  const struct wick_v8_spans* sdk = wick_v8_sdk();
  const __u64 map = wick_v8_is_object(object) ? wick_peek(object - 1) : 0;
  if (!sdk || map == 0 || (wick_peek32(map + 11) & 0xffff) < WICK_V8_FIRST_OBJECT) return 0;
  const __u64 descriptors = wick_peek(map - 1 + sdk->descriptors) - 1 + sdk->descriptors_header;
  // Another Map may come to lie at this address, but hardly with its descriptors at theirs too.
  const __u64 shape = map ^ descriptors << 16;
  __u64 place = wick_hint(shape, name);
  if (place == 0) {
    place = wick_v8_place(map, descriptors, name);
    wick_set_hint(shape, name, place);
  }
  if (place == WICK_V8_NO_FIELD) return 0;
  return wick_peek((place & WICK_V8_OUTSIDE ? wick_peek(object + 7) : object) - 1 +
                   (place & ~7ULL));
}

// An Oddball starts with its value as a double.
WICK_INLINE int wick_v8_is_true(__u64 value) {
  return value != 0 && wick_peek(value + 7) == 0x3ff0000000000000ULL;
}

// Of a JavaScript Map. Each is three words: a key, its value and a link.
struct wick_v8_entries {
  __u64 first;
  __u64 count;
};

WICK_INLINE struct wick_v8_entries wick_v8_entries_of(__u64 map) {
  const struct wick_v8_spans* sdk = wick_v8_sdk();
  struct wick_v8_entries entries = {0, 0};
  if (!sdk || wick_v8_type(map) != sdk->map_type) return entries;
  const __u64 table = wick_peek(map + 23) + 15;
  entries.first = table + 8 * (3 + (wick_peek(table + 16) >> 32));
  entries.count = (wick_peek(table) >> 32) + (wick_peek(table + 8) >> 32);
  return entries;
}

// Under the symbol with that description.
WICK_ROUTINE __u64 wick_v8_context_value(__u64 entry, __u64 count, __u64 name) {
  for (__u64 i = 0; i < WICK_V8_MAX_MAP_ENTRIES && i < count; ++i, entry += 24) {
    if (wick_v8_has_name(wick_peek(wick_peek(entry) + 15), name)) return wick_peek(entry + 8);
  }
  return 0;
}

WICK_ROUTINE int wick_v8_note_piece(__u64 tag, __u64 string, __u64 type) {
  const __u64 length = wick_v8_length(string);
  const __u64 shape = type & 7;
  const __u64 skipped = shape == WICK_V8_SLICED ? wick_peek(string + 23) >> 32 : 0;
  // A concatenation that has been flattened is all in its first half.
  if (shape != WICK_V8_SEQUENTIAL) {
    string = wick_peek(string + 15);
    type =
        skipped + length > wick_v8_length(string) ? WICK_V8_FIRST_NON_STRING : wick_v8_type(string);
  }
  if (type >= WICK_V8_FIRST_NON_STRING || (type & 7) != WICK_V8_SEQUENTIAL)
    return wick_note(tag, WICK_NOTE_UNREADABLE, 0, 0);
  const __u64 width = type & WICK_V8_ONE_BYTE ? 1 : 2;
  return wick_note(tag, width == 1 ? WICK_NOTE_LATIN1 : WICK_NOTE_UTF16,
                   string + 15 + width * skipped, width * length);
}

WICK_ROUTINE int wick_v8_note(__u64 tag, __u64 string) {
  __u64 type = wick_v8_type(string);
  if (type >= WICK_V8_FIRST_NON_STRING) return 0;
  for (int i = 0; i < WICK_V8_MAX_PIECES && (type & 7) == WICK_V8_CONS; ++i) {
    const __u64 second = wick_peek(string + 23);
    wick_v8_note_piece(tag, second, wick_v8_type(second));
    string = wick_peek(string + 15);
    type = wick_v8_type(string);
  }
  return wick_v8_note_piece(tag, string, type);
}

WICK_INLINE void wick_v8_note_id(__u64 tag, __u64 ids) {
  wick_v8_note(tag, wick_v8_property(ids, tag == WICK_NOTE_TRACE_ID ? WICK_V8_NAME("traceId")
                                                                    : WICK_V8_NAME("spanId")));
}

// The SDK's Map of values, among those of every AsyncLocalStorage.
WICK_ROUTINE __u64 wick_v8_context_values(__u64 frame) {
  const struct wick_v8_entries stores = wick_v8_entries_of(frame);
  for (__u64 i = 0; i < WICK_V8_MAX_MAP_ENTRIES && i < stores.count; ++i) {
    const __u64 values =
        wick_v8_property(wick_peek(stores.first + 24 * i + 8), WICK_V8_NAME("_currentContext"));
    if (values != 0) return values;
  }
  return 0;
}

// Version 1 of the SDK has only the parent's id, and does not say whether that is remote.
WICK_INLINE int wick_v8_is_root(__u64 span, __u64 parent) {
  if (parent == 0)
    return wick_v8_type(wick_v8_property(span, WICK_V8_NAME("parentSpanId"))) >=
           WICK_V8_FIRST_NON_STRING;
  return wick_v8_type(parent) < WICK_V8_FIRST_OBJECT ||
         wick_v8_is_true(wick_v8_property(parent, WICK_V8_NAME("isRemote")));
}

// One that is not recorded has no such property.
WICK_INLINE int wick_v8_is_open(__u64 span) {
  const __u64 ended = wick_v8_property(span, WICK_V8_NAME("_ended"));
  return ended != 0 && !wick_v8_is_true(ended);
}

WICK_ROUTINE int wick_v8_context(void) {
  const struct wick_v8_spans* sdk = wick_v8_sdk();
  const struct wick_thread* thread = wick_context_thread();
  const __u64 isolate = sdk && thread ? wick_peek(thread->pointer + sdk->isolate) : 0;
  const __u64 values = isolate != 0 ? wick_v8_context_values(wick_peek(isolate + sdk->frame)) : 0;
  if (values == 0) return 0;
  const struct wick_v8_entries entries = wick_v8_entries_of(values);
  __u64 span = wick_v8_context_value(entries.first, entries.count,
                                     WICK_V8_NAME("OpenTelemetry Context Key SPAN"));
  const __u64 request = wick_v8_context_value(
      entries.first, entries.count, WICK_V8_NAME("OpenTelemetry SDK Context Key RPC_METADATA"));
  const __u64 served = wick_v8_property(request, WICK_V8_NAME("span"));
  // Work that outlives its span is still the request's, while that lasts.
  if (!wick_v8_is_open(span)) {
    if (!wick_v8_is_open(served)) return 0;
    span = served;
  }

  const __u64 ids = wick_v8_property(span, WICK_V8_NAME("_spanContext"));
  wick_v8_note_id(WICK_NOTE_TRACE_ID, ids);
  wick_v8_note_id(WICK_NOTE_SPAN_ID, ids);
  wick_v8_note(WICK_NOTE_SPAN_NAME, wick_v8_property(span, WICK_V8_NAME("name")));
  const __u64 parent = wick_v8_property(span, WICK_V8_NAME("parentSpanContext"));
  if (!wick_v8_is_root(span, parent)) {
    wick_v8_note_id(WICK_NOTE_PARENT_ID, parent);
    span = served;
  }
  wick_v8_note_id(WICK_NOTE_ROOT_ID, wick_v8_property(span, WICK_V8_NAME("_spanContext")));
  wick_v8_note(WICK_NOTE_ROOT_NAME, wick_v8_property(span, WICK_V8_NAME("name")));
  return span == served
             ? wick_v8_note(WICK_NOTE_ROUTE, wick_v8_property(request, WICK_V8_NAME("route")))
             : 0;
}
