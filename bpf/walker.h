// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The kernel's side of the walker: memory through helpers, rules through maps.
#pragma once

#include "areas.h"
#include "files.h"
#include "recall.h"
#include "runtimes.h"
#include "texts.h"
#include "user_memory.h"

#define NOTHING_ASKED (~0ULL)

WICK_INLINE void wick_emit(struct wick_env* env, __u64 word) {
  const __u64 used = words_used(env);
  if (used >= SAMPLE_WORDS) return;
  env->words[used] = word;
  ++env->sample.user_words;
}

// Adds the code at the address to env->recent. WICK_WALK_MORE, or why the walk ends.
__noinline int learn_mapping(__u64 address) {
  struct wick_env* env = get_env();
  if (!env) return WICK_WALK_NEEDS_TABLE;
  const int result = look_up_code(env, address);
  if (result == AREA_UNKNOWN) return WICK_WALK_NEEDS_TABLE;
  if (result != AREA_FOUND || !(env->area.flags & VM_EXEC)) return WICK_WALK_BAD_ADDRESS;

  struct wick_file file = {};
  if (identify_area(env)) {
    const struct wick_file* known = bpf_map_lookup_elem(&files, &env->file_key);
    if (!known) return WICK_WALK_NEEDS_TABLE;
    file = *known;
    if (file.id == 0) return WICK_WALK_NEEDS_TABLE;
    if (file.holds_runtime && !adopt_runtime(file.id)) return WICK_WALK_NEEDS_TABLE;
  } else if (env->runtime.kind == WICK_RUNTIME_UNKNOWN) {
    // Generated code: the agent must first see whose it is.
    return WICK_WALK_NEEDS_TABLE;
  }
  const __u32 index = env->recent.next++ % RECENT_MAPPINGS;
  env->has_new_mappings = 1;
  env->recent.each[index] =
      (struct known_mapping){env->area.start, env->area.end, env->area.file_offset, file};
  return WICK_WALK_MORE;
}

// Its index in env->recent, or -1.
static __always_inline int find_mapping(const struct wick_env* env, __u64 address) {
  for (int i = 0; i < RECENT_MAPPINGS; ++i) {
    if (address >= env->recent.each[i].start && address < env->recent.each[i].end) return i;
  }
  return -1;
}

// Fills env->code.rule.
__noinline int learn_rule(__u32 file_id, __u64 offset) {
  struct wick_env* env = get_env();
  if (!env) return WICK_WALK_NEEDS_TABLE;
  const struct wick_chunk_key key = {file_id, offset >> WICK_CHUNK_BITS};
  if (key.file_id != env->chunk_key.file_id || key.index != env->chunk_key.index) {
    const struct wick_chunk* chunk = bpf_map_lookup_elem(&chunks, &key);
    if (!chunk) return WICK_WALK_NEEDS_TABLE;
    env->chunk_key = key;
    env->chunk = *chunk;
  }
  const __u32 only = 0;
  void* map = bpf_map_lookup_elem(&segments, &env->chunk.segment);
  const union wick_segment* segment = map ? bpf_map_lookup_elem(map, &only) : 0;
  if (!segment) return WICK_WALK_NEEDS_TABLE;
  env->code.rule = *wick_chunk_rule(segment, &env->chunk, offset);
  remember_rule(&env->code);
  return WICK_WALK_MORE;
}

// Likewise for code that no file holds.
__noinline int learn_generated_rule(__u64 address) {
  struct wick_env* env = get_env();
  if (!env || bpf_probe_read_user(env->text, sizeof env->text, (void*)address) != 0) {
    return WICK_WALK_MORE;
  }
  const __u64 key = wick_generated_key(address, env->text);
  const struct wick_rule* rule = bpf_map_lookup_elem(&generated_rules, &key);
  if (!rule) return WICK_WALK_NEEDS_TABLE;
  env->code.rule = *rule;
  return WICK_WALK_MORE;
}

// Fills env->code. What is remembered is found without another call, since with today's
// mitigations a return costs as much as the rest of a frame. WICK_WALK_BAD_ADDRESS if the mapping
// is not a recent one.
__noinline int find_code(__u64 address) {
  struct wick_env* env = get_env();
  if (!env) return WICK_WALK_NEEDS_TABLE;
  const int index = find_mapping(env, address);
  if (index < 0) return WICK_WALK_BAD_ADDRESS;
  const struct known_mapping* mapping = &env->recent.each[(__u32)index % RECENT_MAPPINGS];
  const __u64 offset = address - mapping->start + mapping->file_offset;
  env->code.frame = mapping->file.id != 0 ? wick_file_frame(mapping->file.id, offset)
                                          : wick_frame(WICK_FRAME_ANONYMOUS, address);
  env->code.rule.kind = WICK_RULE_UNKNOWN;
  env->code.in_runtime = mapping->file.holds_runtime;
  env->code.is_shared = mapping->file.id == 0 && mapping->file_offset != 0;
  if (mapping->file.id == 0 && wick_infers_rules(&env->runtime, env->code.is_shared))
    return learn_generated_rule(address);
  if (!mapping->file.has_tables || recall_rule(&env->code)) return WICK_WALK_MORE;
  return learn_rule(mapping->file.id, offset);
}

// `code` is env->code. learn_mapping starts the deepest chain of calls, so it is called from here.
WICK_INLINE int wick_find_code(struct wick_env* env, __u64 address, struct wick_code* code) {
  int status = find_code(address);
  if (status != WICK_WALK_BAD_ADDRESS) return status;
  status = learn_mapping(address);
  return status == WICK_WALK_MORE ? find_code(address) : status;
}

// WICK_ANSWER_PENDING if the mapping is not a recent one.
__noinline int is_recent_generated_code(__u64 address) {
  const struct wick_env* env = get_env();
  const int index = env ? find_mapping(env, address) : -1;
  if (!env || index < 0) return WICK_ANSWER_PENDING;
  const __u32 file_id = env->recent.each[(__u32)index % RECENT_MAPPINGS].file.id;
  return file_id == 0 ? WICK_ANSWER_YES : WICK_ANSWER_NO;
}

WICK_INLINE int wick_is_generated_code(struct wick_env* env, __u64 address) {
  const int answer = is_recent_generated_code(address);
  if (answer != WICK_ANSWER_PENDING) return answer;
  // On the step's second run it has been looked up, and so is no code.
  if (env->asked_address != NOTHING_ASKED) return WICK_ANSWER_NO;
  env->asked_address = address;
  return WICK_ANSWER_PENDING;
}

// A step that needs a mapping returns, and is run again once that has been looked up. Called from
// within the step, the lookup would add its depth and its stack to the step's.
WICK_INLINE int wick_runtime_step(struct wick_env* env, struct wick_walk* walk,
                                  const struct wick_code* code) {
  if (env->runtime.kind <= WICK_RUNTIME_UNREADABLE) return WICK_WALK_NOT_MINE;
  env->asked_address = NOTHING_ASKED;
  const int status = run_frame_step(env);
  if (status != WICK_WALK_ASK_AGAIN) return status;
  learn_mapping(env->asked_address);
  return run_frame_step(env);
}

__noinline int walk_one_frame(void) {
  struct wick_env* env = get_env();
  return env && has_room_for_step(env) ? wick_step(env, &env->late.walk, &env->code)
                                       : WICK_WALK_TRUNCATED;
}

__noinline int walk_user_stack(void) {
  struct wick_env* env = get_env();
  if (!env) return WICK_WALK_UNREADABLE_STACK;
  env->chunk_key.file_id = 0;
  recall_runtime(env);
  recall_mappings();
  for (int i = 0; i < WICK_MAX_FRAMES; ++i) {
    const int status = walk_one_frame();
    if (status != WICK_WALK_MORE) return status;
  }
  return WICK_WALK_TRUNCATED;
}
