// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Finds the return address of HotSpot's code on arm64 from the instructions around the pc. A call
// pushes nothing, so it is in the link register until the code stores it, and again once the code
// has loaded it. Every path through an instruction has the same stack, so any one path will do.
#pragma once

#include "runtime/arm64_code.h"
#include "runtime/hotspot/frames.h"

// The longest prologue, with its entry barrier, has 17 instructions after it stores the pair.
#define WICK_HOTSPOT_LOOK_BEHIND 20
#define WICK_HOTSPOT_LOOK_AHEAD 24

// Where a search through the code ended.
struct wick_hotspot_landmark {
  __u64 sp;      // before that instruction
  __u32 word;    // zero if the search gave up
  __u32 called;  // a call lies between it and the pc
};

// What the code near a pc says of its caller.
struct wick_hotspot_link {
  __u64 pc;       // zero if it does not say
  __u64 sp;       // or else the highest that sp is nearby, which is without what was pushed
  __u64 fp_slot;  // zero if the frame pointer is the caller's
  __u32 behind;   // the last instruction that was looked at, in each direction
  __u32 ahead;
};

WICK_INLINE __u32 wick_hotspot_word(struct wick_env* env, __u64 address) {
  __u32 word = 0;
  return wick_read_heap(env, address, &word, sizeof word) ? word : 0;
}

WICK_INLINE __u64 wick_hotspot_link_register(const struct wick_walk* walk) {
  return walk->interrupted ? wick_unsigned_pc(walk, walk->registers[WICK_ARM64_LR]) : 0;
}

WICK_INLINE __u64 wick_hotspot_saved_pc(struct wick_env* env, const struct wick_walk* walk,
                                        __u64 slot) {
  return wick_unsigned_pc(walk, wick_read_pointer(env, slot));
}

// Back along the instructions that fall through to the pc. A call may never return, so it ends
// them.
WICK_INLINE struct wick_hotspot_landmark wick_hotspot_look_behind(struct wick_env* env,
                                                                  const struct wick_walk* walk) {
  struct wick_hotspot_landmark found = {walk->sp, 0, 0};
  if (!walk->interrupted) return found;
  for (__u64 count = 1; count <= WICK_HOTSPOT_LOOK_BEHIND; ++count) {
    const __u32 word = wick_hotspot_word(env, walk->pc - 4 * count);
    const __s64 step = wick_arm64_sp_step(word);
    found.sp -= step;
    if (wick_arm64_pairs_link(word) || wick_arm64_is_call(word) || wick_arm64_ends_path(word) ||
        wick_arm64_jump_target(word, walk->pc) != 0 || (step == 0 && wick_arm64_sets_sp(word))) {
      found.word = word;
      break;
    }
  }
  return found;
}

// On from the pc, by the jumps that stay within `code`. Raises `highest` to the highest sp.
WICK_INLINE struct wick_hotspot_landmark wick_hotspot_look_ahead(struct wick_env* env,
                                                                 const struct wick_walk* walk,
                                                                 struct wick_hotspot_range code,
                                                                 __u64* highest) {
  struct wick_hotspot_landmark found = {walk->sp, 0, 0};
  __u64 pc = walk->pc;
  for (int count = 0; count < WICK_HOTSPOT_LOOK_AHEAD; ++count) {
    const __u32 word = wick_hotspot_word(env, pc);
    const __s64 step = wick_arm64_sp_step(word);
    const __u64 target = wick_arm64_jump_target(word, pc);
    pc = target != 0 ? target : pc + 4;
    if (wick_arm64_pairs_link(word) || wick_arm64_ends_path(word) ||
        (step == 0 && wick_arm64_sets_sp(word)) || !wick_hotspot_holds(&code, pc)) {
      found.word = word;
      break;
    }
    if (wick_arm64_is_call(word)) found.called = word;
    found.sp += step;
    if (found.sp > *highest) *highest = found.sp;
  }
  return found;
}

// The landmark moves a pair with the link register, which is always the top of a frame.
WICK_INLINE void wick_hotspot_link_by_pair(struct wick_env* env, const struct wick_walk* walk,
                                           const struct wick_hotspot_landmark* at, int is_stored,
                                           struct wick_hotspot_link* link) {
  const __u64 pair = at->sp + wick_arm64_pair_offset(at->word);
  const __u64 slot = at->word % 32 == WICK_ARM64_LR ? pair : pair + 8;
  link->pc = is_stored ? wick_hotspot_saved_pc(env, walk, slot) : wick_hotspot_link_register(walk);
  if (link->pc == 0) return;
  link->sp = pair + WICK_FRAME_RECORD_BYTES;
  if (is_stored && wick_arm64_moves_record(at->word)) link->fp_slot = pair;
}

WICK_INLINE struct wick_hotspot_link wick_hotspot_find_link(struct wick_env* env,
                                                            const struct wick_walk* walk,
                                                            struct wick_hotspot_range code) {
  struct wick_hotspot_landmark at = wick_hotspot_look_behind(env, walk);
  struct wick_hotspot_link link = {0, walk->sp, 0, at.word, 0};
  int is_stored = !wick_arm64_loads(at.word);
  if (!wick_arm64_pairs_link(at.word)) {
    // A search that gave up may have passed a large frame's allocation, and not reached its pair.
    if (at.sp - walk->sp < (at.word != 0 ? WICK_HOTSPOT_MAX_ARGUMENT_BYTES : 512)) link.sp = at.sp;
    at = wick_hotspot_look_ahead(env, walk, code, &link.sp);
    link.ahead = at.word;
    is_stored = wick_arm64_loads(at.word);
  }
  // After a call, a store or a return belongs to other code: that call does not come back.
  if (wick_arm64_pairs_link(at.word) && (is_stored || at.called == 0)) {
    wick_hotspot_link_by_pair(env, walk, &at, is_stored, &link);
  } else if (link.ahead == WICK_ARM64_RETURN && at.called == 0 && walk->interrupted) {
    link.pc = wick_hotspot_link_register(walk);
    link.sp = at.sp;
  }
  return link;
}
