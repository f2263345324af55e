// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The kernel's side of the readers of context. Their notes follow the sample's frames.
#pragma once

#include "runtime/context/thread.h"
#include "walker.h"

#define WICK_ROUTINE __noinline
#include "runtime/context/readers.h"

WICK_INLINE __u64 wick_peek(__u64 address) {
  __u64 word;
  // The helper zeroes what it cannot read, but a fault is slow.
  if (address < WICK_PAGE_BYTES) return 0;
  bpf_probe_read_user(&word, sizeof word, (void*)address);
  return word;
}

// Without the barrier clang may add a field's offset before it checks for null, which is refused.
#define ENV_FIELD(field)                    \
  ({                                        \
    const struct wick_env* env = get_env(); \
    const void* found = 0;                  \
    if (env) {                              \
      barrier_var(env);                     \
      found = &env->field;                  \
    }                                       \
    found;                                  \
  })

WICK_INLINE const void* wick_context_words(void) {
  return ENV_FIELD(context.words);
}

WICK_INLINE const struct wick_thread* wick_context_thread(void) {
  return ENV_FIELD(sample.thread);
}

WICK_ROUTINE int wick_note(__u64 tag, __u64 form, __u64 address, __u64 bytes) {
  struct wick_env* env = get_env();
  if (!env || env->sample.context_words > WICK_MAX_CONTEXT_WORDS) return 0;
  __u64 at = words_used(env) + env->sample.context_words;
  barrier_var(at);
  if (at >= SAMPLE_WORDS - WICK_MAX_NOTE_BYTES / 8 - 1) return 0;
  if (bytes > WICK_MAX_NOTE_BYTES) bytes = WICK_MAX_NOTE_BYTES;
  barrier_var(bytes);
  if (bytes > WICK_MAX_NOTE_BYTES) return 0;
  if (bpf_probe_read_user(&env->words[at + 1], bytes, (void*)address) != 0)
    form = WICK_NOTE_UNREADABLE;
  env->words[at] = wick_note_head(tag, form, bytes);
  env->sample.context_words += 1 + (bytes + 7) / 8;
  return 0;
}

WICK_ROUTINE __u64 wick_hint(__u64 first, __u64 second) {
  struct wick_env* env = get_env();
  return env ? wick_recall(env, first ^ second, 0) : 0;
}

WICK_ROUTINE int wick_set_hint(__u64 first, __u64 second, __u64 hint) {
  struct wick_env* env = get_env();
  if (env) wick_remember(env, first ^ second, 0, hint);
  return 0;
}

// Returns the kind of context that the process has.
__noinline int describe_thread(void) {
  struct wick_env* env = get_env();
  if (!env) return WICK_CONTEXT_NONE;
  const struct wick_context_layout* known =
      bpf_map_lookup_elem(&process_contexts, &env->sample.process);
  env->context.kind = WICK_CONTEXT_NONE;
  if (known) env->context = *known;
  wick_describe_thread(env, &env->late.walk, env->context.kind, &env->sample.thread);
  return env->context.kind;
}

// After the walk of the user stack.
static __always_inline void read_context(void) {
  const int kind = describe_thread();
  if (kind == WICK_CONTEXT_GO) wick_go_context();
  if (kind == WICK_CONTEXT_RECORD) wick_record_context();
#define CALL_SPAN_READER(name, KIND) \
  if (HAS_WALKER(KIND) && kind == WICK_CONTEXT_##KIND) wick_##name##_context();
  WICK_SPAN_READERS(CALL_SPAN_READER)
}
