// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads objects on the Java heap, which the collector may move at any time. A stale pointer leads
// to an old copy, or to something of another class.
#pragma once

#include "runtime/context/env.h"
#include "runtime/hotspot/layout.h"
#include "runtime/hotspot/spans_layout.h"

#define WICK_JAVA_KEYS_TRIED 16

// Either layout starts with them.
WICK_INLINE const struct wick_hotspot_objects* wick_java_heap(void) {
  return (const struct wick_hotspot_objects*)wick_context_words();
}

WICK_ROUTINE __u64 wick_java_field(__u64 object, __u64 offset) {
  const struct wick_hotspot_objects* heap = wick_java_heap();
  if (!heap || object == 0) return 0;
  if (heap->oop_bytes == 8) return wick_hotspot_uncoloured(wick_peek(object + offset));
  const __u64 narrow = wick_peek32(object + offset);
  return narrow == 0 ? 0 : heap->oop_base + (narrow << (heap->oop_shift & 15));
}

WICK_INLINE __u64 wick_java_element(const struct wick_hotspot_objects* heap, __u64 array,
                                    __u64 index) {
  return wick_java_field(array, heap->array_objects + index * heap->oop_bytes);
}

WICK_INLINE __u64 wick_java_length(const struct wick_hotspot_objects* heap, __u64 array) {
  return array != 0 ? wick_peek32(array + heap->array_length) : 0;
}

WICK_INLINE __u64 wick_java_class(const struct wick_hotspot_objects* heap, __u64 object) {
  const __u64 word = object != 0 ? wick_peek(object + heap->class_word) >> heap->class_shift : 0;
  return heap->class_bytes == 8 ? word : (__u32)word;
}

WICK_INLINE int wick_java_is_wide(const struct wick_hotspot_objects* heap, __u64 string) {
  return heap->string_coder == 0 || wick_peek8(string + heap->string_coder) != 0;
}

WICK_ROUTINE int wick_java_note(__u64 tag, __u64 string) {
  const struct wick_hotspot_objects* heap = wick_java_heap();
  const __u64 array = heap ? wick_java_field(string, heap->string_value) : 0;
  if (!heap || array == 0) return 0;
  return wick_note(tag, wick_java_is_wide(heap, string) ? WICK_NOTE_UTF16 : WICK_NOTE_LATIN1,
                   array + heap->array_bytes,
                   wick_java_length(heap, array) << (heap->string_coder == 0));
}

// The JavaThread: in a register while Java code runs, and always under a pthread key.
WICK_ROUTINE __u64 wick_java_native_thread(void) {
  const struct wick_hotspot_objects* heap = wick_java_heap();
  const struct wick_thread* thread = wick_context_thread();
  for (__u64 i = 0; heap && thread && i <= WICK_JAVA_KEYS_TRIED; ++i) {
    const __u64 found = i == 0
                            ? thread->state
                            : wick_peek(thread->pthread + WICK_PTHREAD_KEY_VALUES + 16 * (i - 1));
    if (found != 0 &&
        wick_peek(wick_peek(found + heap->os_thread) + heap->pthread_id) == thread->pthread)
      return found;
  }
  return 0;
}

// The java.lang.Thread that a JavaThread has at that offset.
WICK_INLINE __u64 wick_java_thread(const struct wick_hotspot_objects* heap, __u64 offset) {
  const __u64 native = wick_java_native_thread();
  const __u64 held = native != 0 ? wick_peek(native + offset) : 0;
  return heap->has_handles ? wick_hotspot_uncoloured(wick_peek(held)) : held;
}
