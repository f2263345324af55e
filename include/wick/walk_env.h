// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// All that a walker may ask of the outside world. The file that includes a walker defines these:
// once over BPF helpers and maps, once over a C++ interface.
#pragma once

#include "wick/walk_state.h"

struct wick_env;

// Nonzero if all `size` bytes were read, as they were at the sample. Late, only the stack is.
WICK_INLINE int wick_read(struct wick_env* env, __u64 address, void* into, __u32 size);

// For a runtime's heap and code. Late, this reads them as they are by then.
WICK_INLINE int wick_read_heap(struct wick_env* env, __u64 address, void* into, __u32 size);

// Hints, which change no answer. The next reads lie in this range.
WICK_INLINE void wick_expect_object(struct wick_env* env, __u64 address, __u32 size);
// For chain walkers: this frame is read next, and its callers probably lie just below it.
WICK_INLINE void wick_expect_frames(struct wick_env* env, __u64 address, __u32 size);
// Likewise, but just above it.
WICK_INLINE void wick_expect_frames_above(struct wick_env* env, __u64 address, __u32 size);

// WICK_WALK_MORE with `code` filled in, or why the walk stops here. Not for a runtime's walker.
WICK_INLINE int wick_find_code(struct wick_env* env, __u64 address, struct wick_code* code);

// For a frame walker: whether the address holds code that no file does. A step may ask about one
// address, before it has emitted or moved. If the answer is pending it returns WICK_WALK_ASK_AGAIN,
// and is then run once more from its start.
enum wick_answer { WICK_ANSWER_NO, WICK_ANSWER_YES, WICK_ANSWER_PENDING };
#define WICK_WALK_ASK_AGAIN (WICK_WALK_NOT_MINE + 1)
WICK_INLINE int wick_is_generated_code(struct wick_env* env, __u64 address);

WICK_INLINE void wick_emit(struct wick_env* env, __u64 word);

// Says that the sample mentions this function or piece of code. The first mention in a process
// wakes the agent, so that it reads the name before the thing moves or the process ends.
WICK_INLINE void wick_mention(struct wick_env* env, __u64 identity);

// A value of 40 bits about the object at an address, kept for 17 s at most and only for
// this process. Recalling gives 0 unless `state` is the same.
WICK_INLINE void wick_remember(struct wick_env* env, __u64 address, __u64 state, __u64 value);
WICK_INLINE __u64 wick_recall(struct wick_env* env, __u64 address, __u64 state);

// For a chain walker: a word that stands for the C string at an address, or 0 if there is none.
// The kernel sends the agent a copy, so the text may be freed at once. If the word lacks
// WICK_TEXT_WAS_SENT it is the address, and the agent reads from there.
WICK_INLINE __u64 wick_text(struct wick_env* env, __u64 address);

// Whether the process will be gone before the agent can read it.
WICK_INLINE int wick_is_ending(void) {
#ifdef SAMPLES_ENDINGS
  return 1;
#else
  return 0;
#endif
}

// The step of the process's runtime, if it has one; else WICK_WALK_NOT_MINE. WICK_WALK_NEEDS_TABLE
// leaves the frame to the agent.
WICK_INLINE int wick_runtime_step(struct wick_env* env, struct wick_walk* walk,
                                  const struct wick_code* code);

// For pointers, where zero is no better than a failed read.
WICK_INLINE __u64 wick_read_pointer(struct wick_env* env, __u64 address) {
  __u64 value = 0;
  return wick_read(env, address, &value, sizeof value) ? value : 0;
}

// As a wick_reader.
WICK_INLINE int wick_read_from(void* env, __u64 address, void* into, __u32 size) {
  return wick_read((struct wick_env*)env, address, into, size);
}
