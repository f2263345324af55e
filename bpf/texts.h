// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Sends the agent a runtime's names, each once in a period, and knows them by their contents.
#pragma once

#include "maps.h"

#define TEXT_WORDS (WICK_MAX_TEXT_BYTES / 8)

// Sets env->runtime_text.word.
__noinline int send_text(__u64 address) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  struct wick_text_record* record = &env->runtime_text;
  record->word = address;
  __u64 size = bpf_probe_read_user_str(record->text, sizeof record->text, (void*)address);
  barrier_var(size);
  if (size > sizeof record->text) return 0;

  __u64 digest = size;
  for (__u64 i = 0; i < TEXT_WORDS; ++i) {
    const __u64 left = size - 8 * i;
    if (left <= 8) {
      // What follows the NUL is left from an earlier text.
      digest = mix(digest, record->text[i] << (64 - 8 * left) % 64);
      break;
    }
    digest = mix(digest, record->text[i]);
  }
  record->word = digest | WICK_TEXT_WAS_SENT;
  record->period = env->sample.boot_ns >> WICK_TEXT_PERIOD_BITS;
  const __u32 slot = digest % MENTIONED_SLOTS;
  __u64* sent = bpf_map_lookup_elem(&mentioned, &slot);
  if (!sent || *sent == digest + record->period) return 0;
  record->header = header(WICK_RECORD_TEXT);
  size += sizeof *record - sizeof record->text;
  barrier_var(size);
  if (size <= sizeof *record && bpf_ringbuf_output(&records, record, size, BPF_RB_NO_WAKEUP) == 0) {
    *sent = digest + record->period;
  }
  return 0;
}

WICK_INLINE __u64 wick_text(struct wick_env* env, __u64 address) {
  if (address == 0 || (address & WICK_TEXT_WAS_SENT)) return 0;
  send_text(address);
  return env->runtime_text.word;
}
