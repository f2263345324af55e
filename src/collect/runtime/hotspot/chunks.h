// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Walks the frames that a virtual thread has left on the heap. They lie in a list of StackChunks as
// they lay on the stack, except that a pointer into the stack has become a count of words.
// Meanwhile the walk's own registers wait at the caller of the continuation.
#pragma once

#include "runtime/hotspot/frames.h"

#if WICK_ARM64
#include "runtime/hotspot/arm64/methods.h"
#else
#include "runtime/hotspot/x86_64/methods.h"
#endif

// continuationEntry.hpp
#define WICK_HOTSPOT_ENTRY_BYTES 64
#define WICK_HOTSPOT_ENTRY_PARENT 8
#define WICK_HOTSPOT_ENTRY_CONTINUATION 16

WICK_INLINE __u64 wick_hotspot_object(struct wick_env* env, const struct wick_hotspot_chunks* heap,
                                      __u64 field) {
  if (heap->oop_bytes == 8) return wick_hotspot_uncoloured(wick_hotspot_field(env, field, 8));
  const __u64 narrow = wick_hotspot_field(env, field, 4);
  return narrow == 0 ? 0 : heap->oop_base + (narrow << (heap->oop_shift & 15));
}

WICK_INLINE int wick_hotspot_give_up_chunks(struct wick_env* env, struct wick_walk* walk,
                                            const struct wick_hotspot_layout* vm) {
  walk->runtime_state[WICK_HOTSPOT_CHUNK] = 0;
  wick_hotspot_emit(env, vm, WICK_HOTSPOT_STUB, WICK_HOTSPOT_FRAMES_ON_HEAP, 0, 0);
  return WICK_WALK_MORE;
}

// From the stub that stands for the older frames, to the caller of their continuation. That call's
// frame holds a ContinuationEntry, above any arguments. Returns its Continuation, or 0.
WICK_INLINE __u64 wick_hotspot_leave_barrier(struct wick_env* env, struct wick_walk* walk,
                                             const struct wick_hotspot_layout* vm) {
  __u64 entry = (walk->sp + 15) & ~15ULL;
  for (int i = 0; i < WICK_HOTSPOT_STUB_SLOTS; ++i, entry += 16) {
    const __u64 slot = entry + WICK_HOTSPOT_ENTRY_BYTES + 8;
    const __u64 pc = wick_unsigned_pc(walk, wick_read_pointer(env, slot));
    // Its padding keeps old return addresses. No other continuation runs a virtual thread.
    if (!wick_hotspot_holds(&vm->code_cache, pc) ||
        wick_read_pointer(env, entry + WICK_HOTSPOT_ENTRY_PARENT) != 0) {
      continue;
    }
    const __u64 continuation = wick_read_pointer(env, entry + WICK_HOTSPOT_ENTRY_CONTINUATION);
    if (continuation == 0) continue;
    wick_hotspot_return(walk, pc, slot, 1);
    return continuation;
  }
  return 0;
}

WICK_INLINE int wick_hotspot_enter_chunks(struct wick_env* env, struct wick_walk* walk,
                                          const struct wick_hotspot_layout* vm) {
  __u64* state = walk->runtime_state;
  const __u64 continuation = wick_hotspot_leave_barrier(env, walk, vm);
  if (continuation == 0) return WICK_WALK_BAD_RUNTIME_FRAME;
  const int is_steady = !walk->is_late && !(state[WICK_HOTSPOT_FLAGS] & WICK_HOTSPOT_YIELDING);
  if (is_steady && vm->chunks.oop_bytes != 0) {
    state[WICK_HOTSPOT_CHUNK] =
        wick_hotspot_object(env, &vm->chunks, continuation + vm->chunks.tail);
  }
  state[WICK_HOTSPOT_CHUNK_SP] = 0;
  return state[WICK_HOTSPOT_CHUNK] != 0 ? WICK_WALK_MORE
                                        : wick_hotspot_give_up_chunks(env, walk, vm);
}

// Just past its oldest frame.
WICK_INLINE __u64 wick_hotspot_chunk_end(struct wick_env* env,
                                         const struct wick_hotspot_chunks* heap, __u64 chunk) {
  __u64 words = wick_hotspot_field(env, chunk + heap->bottom, 4);
  if (heap->size != 0) words = wick_hotspot_field(env, chunk + heap->size, 4) - words;
  return chunk + heap->stack + 8 * words;
}

WICK_INLINE void wick_hotspot_leave_frozen_interpreted(struct wick_env* env, __u64* state,
                                                       const struct wick_hotspot_layout* vm,
                                                       __u64 end) {
  const __u64 link = state[WICK_HOTSPOT_CHUNK_SP] - WICK_FRAME_RECORD_BYTES;
  const __u64 fp = link + 8 * wick_hotspot_field(env, link, 8);
#define WICK_HOTSPOT_FROZEN(name)                                                         \
  wick_hotspot_field(env,                                                                 \
                     fp - WICK_HOTSPOT_BYTES_BELOW_FP +                                   \
                         __builtin_offsetof(struct wick_hotspot_interpreted_frame, name), \
                     8)
  const __u64 past_locals = fp + 8 * WICK_HOTSPOT_FROZEN(locals) + 8;
  state[WICK_HOTSPOT_CHUNK_SP] = past_locals >= end ? end : fp + WICK_FRAME_RECORD_BYTES;
  state[WICK_HOTSPOT_CHUNK_OWN_SP] = fp + 8 * WICK_HOTSPOT_FROZEN(caller_sp);
  const __u64 bytecode = WICK_HOTSPOT_FROZEN(bytecode);
  wick_hotspot_emit_method(env, vm, WICK_HOTSPOT_FROZEN(method), 0, bytecode);
#undef WICK_HOTSPOT_FROZEN
}

WICK_INLINE int wick_hotspot_step_in_chunk(struct wick_env* env, struct wick_walk* walk,
                                           const struct wick_hotspot_layout* vm) {
  __u64* state = walk->runtime_state;
  const struct wick_hotspot_chunks* heap = &vm->chunks;
  const __u64 chunk = state[WICK_HOTSPOT_CHUNK];
  if (walk->is_late) return wick_hotspot_give_up_chunks(env, walk, vm);
  if (state[WICK_HOTSPOT_CHUNK_SP] == 0) {
    state[WICK_HOTSPOT_CHUNK_SP] =
        chunk + heap->stack + 8 * wick_hotspot_field(env, chunk + heap->sp, 4);
    state[WICK_HOTSPOT_CHUNK_OWN_SP] = state[WICK_HOTSPOT_CHUNK_SP];
  }
  const __u64 end = wick_hotspot_chunk_end(env, heap, chunk);
  if (state[WICK_HOTSPOT_CHUNK_SP] + WICK_FRAME_RECORD_BYTES > end) {
    state[WICK_HOTSPOT_CHUNK] = wick_hotspot_object(env, heap, chunk + heap->parent);
    state[WICK_HOTSPOT_CHUNK_SP] = 0;
    return WICK_WALK_MORE;
  }
  const __u64 pc =
      wick_unsigned_pc(walk, wick_hotspot_field(env, state[WICK_HOTSPOT_CHUNK_SP] - 8, 8));
  if (wick_hotspot_holds(&vm->interpreter, pc)) {
    wick_hotspot_leave_frozen_interpreted(env, state, vm, end);
    return WICK_WALK_MORE;
  }
  const __u64 blob = wick_hotspot_find_blob(env, vm, pc - 1);
  if (blob == 0) return wick_hotspot_give_up_chunks(env, walk, vm);
  wick_expect_object(env, blob, vm->nmethod_bytes);
  if (!wick_hotspot_is_nmethod(env, vm, blob)) return wick_hotspot_give_up_chunks(env, walk, vm);
  const __u64 sp = state[WICK_HOTSPOT_CHUNK_OWN_SP];
  const __u64 caller = sp + wick_hotspot_frame_bytes(env, vm, blob);
  state[WICK_HOTSPOT_CHUNK_SP] = caller + WICK_FRAME_RECORD_BYTES >= end ? end : caller;
  state[WICK_HOTSPOT_CHUNK_OWN_SP] = caller;
  const __u64 id = wick_hotspot_field(env, blob + vm->nmethod_compile_id, 4);
  const __u64 offset = wick_hotspot_original_offset(env, vm, blob, pc, sp);
  wick_hotspot_emit(env, vm, WICK_HOTSPOT_COMPILED, blob, id,
                    (offset & WICK_HOTSPOT_OFFSET_MASK) << WICK_HOTSPOT_OFFSET_SHIFT);
  return WICK_WALK_MORE;
}
