// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads the current span of OpenTelemetry's Java SDK or agent, from the thread's ThreadLocals.
#pragma once

#include "runtime/hotspot/objects.h"

#define WICK_JAVA_MAX_PROBES 16
#define WICK_JAVA_MAX_CONTEXT_ENTRIES 24
// Of the keys' names. No other key that OpenTelemetry keeps a span under is as long as either.
#define WICK_JAVA_SPAN_KEY (sizeof "opentelemetry-trace-span-key" - 1)
#define WICK_JAVA_ROOT_KEY (sizeof "opentelemetry-traces-local-root-span" - 1)

WICK_INLINE const struct wick_hotspot_spans* wick_java_sdk(void) {
  return (const struct wick_hotspot_spans*)wick_context_words();
}

WICK_ROUTINE __u64 wick_java_thread_local(__u64 thread) {
  const struct wick_hotspot_spans* sdk = wick_java_sdk();
  if (!sdk) return 0;
  const __u64 table = wick_java_field(wick_java_field(thread, sdk->thread_locals), sdk->map_table);
  const __u64 mask = wick_java_length(&sdk->objects, table) - 1;
  for (__u64 i = 0; i < WICK_JAVA_MAX_PROBES; ++i) {
    const __u64 entry = wick_java_element(&sdk->objects, table, (sdk->hash + i) & mask);
    if (entry == 0) break;
    if (wick_peek32(wick_java_field(entry, sdk->entry_key) + sdk->local_hash) == sdk->hash)
      return wick_java_field(entry, sdk->entry_value);
  }
  return 0;
}

// The span that follows that key among a context's entries, if the key's name is that long.
WICK_ROUTINE __u64 wick_java_span_at(__u64 entries, __u64 index, __u64 length) {
  const struct wick_hotspot_spans* sdk = wick_java_sdk();
  if (!sdk) return 0;
  const struct wick_hotspot_objects* heap = &sdk->objects;
  const __u64 span = wick_java_element(heap, entries, index + 1);
  if (wick_java_class(heap, span) != sdk->span_class) return 0;
  const __u64 name = wick_java_field(wick_java_element(heap, entries, index), sdk->key_name);
  const __u64 text = wick_java_field(name, heap->string_value);
  const int is_wide = wick_java_is_wide(heap, name);
  if (wick_java_length(heap, text) != length << (is_wide && heap->string_coder != 0)) return 0;
  return wick_peek32(text + heap->array_bytes) == (is_wide ? 0x0070006fU : 0x6e65706fU)
             ? span
             : 0;  // "open"
}

WICK_ROUTINE __u64 wick_java_span_in(__u64 entries, __u64 length) {
  const struct wick_hotspot_objects* heap = wick_java_heap();
  const __u64 count = heap ? wick_java_length(heap, entries) : 0;
  for (__u64 i = 0; i < 2ULL * WICK_JAVA_MAX_CONTEXT_ENTRIES && i < count; i += 2) {
    const __u64 span = wick_java_span_at(entries, i, length);
    if (span != 0) return span;
  }
  return 0;
}

WICK_INLINE void wick_java_note_id(const struct wick_hotspot_spans* sdk, __u64 tag, __u64 ids) {
  wick_java_note(tag,
                 wick_java_field(ids, tag == WICK_NOTE_TRACE_ID ? sdk->trace_id : sdk->span_id));
}

WICK_ROUTINE int wick_hotspot_context(void) {
  const struct wick_hotspot_spans* sdk = wick_java_sdk();
  if (!sdk) return 0;
  const struct wick_hotspot_objects* heap = &sdk->objects;
  const __u64 context = wick_java_thread_local(wick_java_thread(
      heap, heap->virtual_thread != 0 ? heap->virtual_thread : heap->thread_object));
  if (wick_java_class(heap, context) != sdk->context_class) return 0;
  const __u64 entries = wick_java_field(context, sdk->context_entries);
  __u64 span = wick_java_span_in(entries, WICK_JAVA_SPAN_KEY);
  if (span == 0) return 0;
  const __u64 parent = wick_java_field(span, sdk->span_parent);
  const int is_root =
      parent != 0 && (wick_peek8(parent + sdk->is_remote) || !wick_peek8(parent + sdk->is_valid));
  const __u64 root = is_root ? span : wick_java_span_in(entries, WICK_JAVA_ROOT_KEY);
  // Work that outlives its span is still the request's, while that lasts.
  if (wick_peek(span + sdk->span_end) != 0) span = root;
  if (span == 0 || wick_peek(span + sdk->span_end) != 0) return 0;

  const __u64 ids = wick_java_field(span, sdk->span_ids);
  wick_java_note_id(sdk, WICK_NOTE_TRACE_ID, ids);
  wick_java_note_id(sdk, WICK_NOTE_SPAN_ID, ids);
  wick_java_note(WICK_NOTE_SPAN_NAME, wick_java_field(span, sdk->span_name));
  if (root == 0) wick_java_note_id(sdk, WICK_NOTE_PARENT_ID, parent);
  wick_java_note_id(sdk, WICK_NOTE_ROOT_ID, wick_java_field(root, sdk->span_ids));
  return wick_java_note(WICK_NOTE_ROOT_NAME, wick_java_field(root, sdk->span_name));
}
