// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What earlier samples found out. Between two samples the caches go cold, so a walk costs about as
// much as the number of cache lines that it touches: a dozen to search for a rule, more for a
// mapping. Every CPU writes here without a lock, so an entry counts only if its digest fits.
#pragma once

#include "maps.h"

static __always_inline struct remembered_rule* rule_slot(__u64 frame) {
  const __u32 slot = mix(0, frame) % REMEMBERED_RULES;
  return bpf_map_lookup_elem(&remembered_rules, &slot);
}

static __always_inline __u64 rule_digest(const struct wick_code* code) {
  const __u64* words = (const __u64*)&code->rule;
  return mix(mix(mix(1, code->frame), words[0]), words[1]);
}

// Fills in the rule for code->frame. A file's id is not reused, so a rule never goes stale.
static __always_inline int recall_rule(struct wick_code* code) {
  const struct remembered_rule* slot = rule_slot(code->frame);
  if (!slot) return 0;
  code->rule = slot->rule;
  return slot->digest == rule_digest(code);
}

static __always_inline void remember_rule(const struct wick_code* code) {
  struct remembered_rule* slot = rule_slot(code->frame);
  if (slot) *slot = (struct remembered_rule){code->rule, rule_digest(code)};
}

// One word: a digest above the value.
#define OBJECT_VALUE_BITS 40

static __always_inline __u64* object_slot(const struct wick_env* env, __u64 address) {
  const __u32 slot = mix(env->sample.process.pid, address) % REMEMBERED_OBJECTS;
  return bpf_map_lookup_elem(&remembered_objects, &slot);
}

static __always_inline __u64 object_digest(const struct wick_env* env, __u64 address, __u64 state) {
  return mix(mix(env->process_digest, address), state) << OBJECT_VALUE_BITS;
}

WICK_INLINE void wick_remember(struct wick_env* env, __u64 address, __u64 state, __u64 value) {
  __u64* slot = object_slot(env, address);
  if (slot) *slot = object_digest(env, address, state) | value;
}

WICK_INLINE __u64 wick_recall(struct wick_env* env, __u64 address, __u64 state) {
  const __u64* slot = object_slot(env, address);
  const __u64 value = slot ? *slot ^ object_digest(env, address, state) : 0;
  return value >> OBJECT_VALUE_BITS == 0 ? value : 0;
}

// Since Linux 6.4 the kernel counts the changes to a process's mappings. Null if it does not.
static __always_inline const void* change_count_of(struct mm_struct* mm) {
  if (bpf_core_field_exists(struct mm_struct, mm_lock_seq)) {
    return (char*)mm + FIELD_OFFSET(struct mm_struct, mm_lock_seq);
  }
  if (bpf_core_field_exists(struct mm_struct___before_6_14, mm_lock_seq)) {
    return (char*)mm + FIELD_OFFSET(struct mm_struct___before_6_14, mm_lock_seq);
  }
  return 0;
}

static __always_inline struct remembered_mappings* mappings_slot(const struct wick_env* env) {
  const __u32 slot = env->sample.process.pid % REMEMBERED_PROCESSES;
  return bpf_map_lookup_elem(&remembered_mappings, &slot);
}

// The process's digest changes every 17 s, well before the agent would forget an idle file.
static __always_inline __u64 mappings_digest(const struct wick_env* env) {
  __u64 digest = mix(env->process_digest, env->runtime.kind << 32 | env->mapping_changes);
  const __u64* words = (const __u64*)env->recent.each;
  for (__u32 i = 0; i < sizeof env->recent.each / 8; ++i) digest = mix(digest, words[i]);
  return digest;
}

// Starts env->recent with the mappings that the process's last walks went through, or with none.
__noinline int recall_mappings(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  env->has_new_mappings = 0;
  const void* count = change_count_of(env->mm);
  const struct remembered_mappings* slot = mappings_slot(env);
  if (count && slot) {
    bpf_probe_read_kernel(&env->mapping_changes, sizeof env->mapping_changes, count);
    env->recent = *slot;
    if (env->recent.digest == mappings_digest(env)) return 0;
  }
  for (int i = 0; i < RECENT_MAPPINGS; ++i) env->recent.each[i].end = 0;
  return 0;
}

__noinline int remember_mappings(void) {
  struct wick_env* env = get_env();
  if (!env || !env->has_new_mappings || !change_count_of(env->mm)) return 0;
  struct remembered_mappings* slot = mappings_slot(env);
  env->recent.digest = mappings_digest(env);
  if (slot) *slot = env->recent;
  return 0;
}
