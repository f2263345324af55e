// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Reads what a program sets out for profilers: Go's labels, and OpenTelemetry's record of a
// thread's context.
#pragma once

#include "runtime/context/env.h"

#define WICK_GO_MAX_LABELS 16
#define WICK_GO_MAX_KEY_BYTES 64
// runtime/map.go
#define WICK_GO_BUCKET_SLOTS 8
#define WICK_GO_BUCKET_BYTES 272
#define WICK_GO_LEAST_TOP_HASH 5

WICK_ROUTINE int wick_go_note_label(__u64 key, __u64 value) {
  const __u64 key_bytes = wick_peek(key + 8);
  if (key_bytes > WICK_GO_MAX_KEY_BYTES) return 0;
  wick_note(WICK_NOTE_KEY, WICK_NOTE_UTF8, wick_peek(key), key_bytes);
  return wick_note(WICK_NOTE_VALUE, WICK_NOTE_UTF8, wick_peek(value), wick_peek(value + 8));
}

WICK_ROUTINE int wick_go_note_bucket(__u64 bucket) {
  const __u64 hashes = wick_peek(bucket);
  for (__u64 slot = 0; slot < WICK_GO_BUCKET_SLOTS; ++slot) {
    const __u64 key = bucket + 8 + 16 * slot;
    if ((hashes >> 8 * slot & 0xff) >= WICK_GO_LEAST_TOP_HASH)
      wick_go_note_label(key, key + 16ULL * WICK_GO_BUCKET_SLOTS);
  }
  return 0;
}

// A set of labels never changes once a goroutine has it.
WICK_ROUTINE int wick_go_context(void) {
  const struct wick_go_labels* go = (const struct wick_go_labels*)wick_context_words();
  const struct wick_thread* thread = wick_context_thread();
  const __u64 labels = go && thread && thread->state ? wick_peek(thread->state + go->offset) : 0;
  const __u64 first = labels != 0 ? wick_peek(labels) : 0;
  if (first == 0) return 0;
  if (!go->is_map) {
    const __u64 count = wick_peek(labels + 8);
    for (__u64 i = 0; i < WICK_GO_MAX_LABELS && i < count; ++i)
      wick_go_note_label(first + 32 * i, first + 32 * i + 16);
    return 0;
  }
  const __u64 buckets = wick_peek(first + 16);
  const __u64 count = 1ULL << (wick_peek8(first + 9) & 7);
  for (__u64 i = 0; i < 4 && i < count && buckets != 0; ++i)
    wick_go_note_bucket(buckets + WICK_GO_BUCKET_BYTES * i);
  return 0;
}

// Its attributes follow the ids, and are left alone.
WICK_ROUTINE int wick_record_context(void) {
  const struct wick_tls* tls = (const struct wick_tls*)wick_context_words();
  const struct wick_thread* thread = wick_context_thread();
  const __u64 record = tls && thread ? wick_peek(wick_tls_address(tls, thread->pointer)) : 0;
  if (record == 0 || wick_peek8(record + 24) != 1) return 0;
  wick_note(WICK_NOTE_TRACE_ID, WICK_NOTE_BYTES, record, 16);
  return wick_note(WICK_NOTE_SPAN_ID, WICK_NOTE_BYTES, record + 16, 8);
}
