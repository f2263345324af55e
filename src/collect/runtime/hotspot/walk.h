// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Walks HotSpot's code cache, one frame per step. Interpreted frames are found by their frame
// pointer and compiled ones by their size, so the JVM needs no flag.
#pragma once

#include "runtime/hotspot/chunks.h"

#if WICK_ARM64
#include "runtime/hotspot/arm64/methods.h"
#include "runtime/hotspot/arm64/stubs.h"
#else
#include "runtime/hotspot/x86_64/methods.h"
#include "runtime/hotspot/x86_64/stubs.h"
#endif

// How many aligned slots beyond its frame compiled code may have pushed.
#define WICK_HOTSPOT_EXTRA_SLOTS 24

WICK_INLINE int wick_hotspot_is_entering(const struct wick_hotspot_layout* vm, __u64 pc) {
  const __u64 offset = pc - vm->interpreter.begin;
  if (offset < vm->entries.begin || offset >= vm->entries.end) return 0;
  for (int i = 0; i < WICK_HOTSPOT_FRAMED_ENTRIES; ++i) {  // NOLINT(modernize-loop-convert): also C
    if (offset >= vm->framed[i].begin && offset < vm->framed[i].end) return 0;
  }
  return 1;
}

WICK_INLINE int wick_hotspot_step_interpreted(struct wick_env* env, struct wick_walk* walk,
                                              const struct wick_hotspot_layout* vm,
                                              int after_java) {
  struct wick_hotspot_interpreted_frame frame;
  __u64 in_register = 0;
  if (walk->interrupted && wick_hotspot_is_entering(vm, walk->pc)) {
    frame.method = walk->registers[WICK_HOTSPOT_METHOD];
    frame.bytecode = 0;
    frame.caller_fp = walk->fp.value;
    wick_hotspot_foresee_frame(env, walk, vm, &frame);
  } else {
    if (wick_hotspot_leave_removed_frame(env, walk, vm, after_java)) return WICK_WALK_MORE;
    if (!wick_load_register(env, &walk->fp)) return WICK_WALK_BAD_RUNTIME_FRAME;
    const __u64 fp = walk->fp.value;
    if (fp - walk->sp > WICK_MAX_GUESSED_FRAME_BYTES) return WICK_WALK_BAD_RUNTIME_FRAME;
    if (!wick_read(env, fp - WICK_HOTSPOT_BYTES_BELOW_FP, &frame, sizeof frame)) {
      return WICK_WALK_UNREADABLE_STACK;
    }
    frame.caller_pc = wick_unsigned_pc(walk, frame.caller_pc);
    if (vm->is_jdk_8) frame.bytecode = wick_read_pointer(env, fp - WICK_HOTSPOT_SHORT_FRAME_BYTES);
    if (walk->interrupted) {
      in_register = walk->registers[WICK_HOTSPOT_BYTECODE];
      wick_hotspot_complete_frame(walk, vm, &frame);
    }
  }
  if (!wick_hotspot_holds(&vm->code_cache, frame.caller_pc)) return WICK_WALK_BAD_RUNTIME_FRAME;
  wick_hotspot_emit_method(env, vm, frame.method, in_register, frame.bytecode);
  // Only a compiled caller needs its own sp, and deoptimisation fills that in last.
  const int has_sp = frame.caller_sp - walk->sp <= WICK_MAX_GUESSED_FRAME_BYTES;
  if (!has_sp && wick_hotspot_is_compiled(vm, frame.caller_pc)) return WICK_WALK_BAD_RUNTIME_FRAME;
  walk->fp.value = frame.caller_fp;
  wick_return_to(walk, frame.caller_pc,
                 wick_hotspot_is_compiled(vm, frame.caller_pc) ? frame.caller_sp : walk->sp);
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_hotspot_step_compiled(struct wick_env* env, struct wick_walk* walk,
                                           const struct wick_hotspot_layout* vm, __u64 blob,
                                           int after_java) {
  __u64 offset =
      wick_hotspot_original_offset(env, vm, blob, walk->pc, walk->interrupted ? 0 : walk->sp);
  const struct wick_hotspot_exit exit = wick_hotspot_find_exit(env, walk, vm, blob, after_java);
  // The scopes that follow an epilogue belong to other code.
  if (exit.has_left || offset > WICK_HOTSPOT_OFFSET_MASK) offset = 0;
  wick_hotspot_emit(env, vm, WICK_HOTSPOT_COMPILED, blob,
                    wick_hotspot_field(env, blob + vm->nmethod_compile_id, 4),
                    offset << WICK_HOTSPOT_OFFSET_SHIFT);

  __u64 slot = exit.slot;
  if (exit.pc != 0) {
    return wick_hotspot_holds(&vm->code_cache, exit.pc)
               ? wick_hotspot_return(walk, exit.pc, slot, exit.saved_fp)
               : WICK_WALK_BAD_RUNTIME_FRAME;
  }
  for (int i = 0; i < WICK_HOTSPOT_EXTRA_SLOTS; ++i, slot += 16) {
    __u64 pc = 0;
    if (!wick_read(env, slot, &pc, sizeof pc)) return WICK_WALK_UNREADABLE_STACK;
    pc = wick_unsigned_pc(walk, pc);
    if (wick_hotspot_holds(&vm->code_cache, pc))
      return wick_hotspot_return(walk, pc, slot, exit.saved_fp);
    // Nothing is pushed around a call to Java code.
    if (after_java) break;
  }
  return WICK_WALK_BAD_RUNTIME_FRAME;
}

WICK_INLINE int wick_hotspot_step_stub(struct wick_env* env, struct wick_walk* walk,
                                       const struct wick_hotspot_layout* vm, __u64 blob) {
  const __u64 size = wick_hotspot_field(env, blob + vm->blob_size, 4);
  const __u64 pc = walk->pc;
  if (pc - blob > size) return WICK_WALK_BAD_RUNTIME_FRAME;
  const int left = wick_hotspot_leave_stub(env, walk, vm, blob);
  __u64 entry = left ? wick_hotspot_callee(env, walk->pc) - blob : 0;
  if (entry > pc - blob || entry > WICK_HOTSPOT_OFFSET_MASK) entry = 0;
  wick_hotspot_emit(env, vm, WICK_HOTSPOT_STUB, blob, size, entry << WICK_HOTSPOT_OFFSET_SHIFT);
  return left ? WICK_WALK_MORE : WICK_WALK_BAD_RUNTIME_FRAME;
}

// Java code returns to a stub in two cases. One called it for a foreign function. The other was
// put in place of a virtual thread's older frames, which are still on the heap.
WICK_INLINE int wick_hotspot_step_below_java(struct wick_env* env, struct wick_walk* walk,
                                             const struct wick_hotspot_layout* vm, __u64 blob) {
  if (wick_hotspot_callee(env, walk->pc) != 0) {
    wick_hotspot_emit(env, vm, WICK_HOTSPOT_STUB, blob,
                      wick_hotspot_field(env, blob + vm->blob_size, 4), 0);
    return wick_follow_frame_pointer(env, walk);
  }
  return wick_hotspot_enter_chunks(env, walk, vm);
}

// The call stub is how native code calls Java. It gets no frame of its own.
WICK_INLINE int wick_hotspot_step_call_stub(struct wick_env* env, struct wick_walk* walk) {
  if (wick_follow_frame_pointer(env, walk) != WICK_WALK_MORE) return WICK_WALK_BAD_RUNTIME_FRAME;
  wick_hotspot_restore_native_registers(walk);
  walk->guessed = 0;
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_hotspot_step(struct wick_env* env, struct wick_walk* walk,
                                  const struct wick_runtime* runtime,
                                  const struct wick_code* code) {
  (void)code;
  const struct wick_hotspot_layout* vm = (const struct wick_hotspot_layout*)runtime->layout;
  __u64* state = walk->runtime_state;
  if (state[WICK_HOTSPOT_CHUNK] != 0) return wick_hotspot_step_in_chunk(env, walk, vm);
  const int after_java = (state[WICK_HOTSPOT_FLAGS] & WICK_HOTSPOT_AFTER_JAVA) != 0;
  state[WICK_HOTSPOT_FLAGS] &= ~WICK_HOTSPOT_AFTER_JAVA;
  if (!wick_hotspot_holds(&vm->code_cache, walk->pc)) return WICK_WALK_NOT_MINE;
  if (walk->pc == vm->call_stub_return) return wick_hotspot_step_call_stub(env, walk);

  walk->aux.state = WICK_REGISTER_LOST;
  if (wick_hotspot_holds(&vm->interpreter, walk->pc)) {
    state[WICK_HOTSPOT_FLAGS] |= WICK_HOTSPOT_AFTER_JAVA;
    return wick_hotspot_step_interpreted(env, walk, vm, after_java);
  }
  const __u64 blob = wick_hotspot_find_blob(env, vm, wick_walk_address(walk));
  if (blob == 0) return WICK_WALK_BAD_RUNTIME_FRAME;
  wick_expect_object(env, blob, vm->nmethod_bytes);
  if (!wick_hotspot_is_nmethod(env, vm, blob)) {
    return after_java ? wick_hotspot_step_below_java(env, walk, vm, blob)
                      : wick_hotspot_step_stub(env, walk, vm, blob);
  }
  state[WICK_HOTSPOT_FLAGS] |= WICK_HOTSPOT_AFTER_JAVA;
  // Of what calls the JVM, only Continuation.doYield has a frame with nothing in it.
  if (!after_java && !walk->interrupted &&
      wick_hotspot_frame_bytes(env, vm, blob) == WICK_FRAME_RECORD_BYTES) {
    state[WICK_HOTSPOT_FLAGS] |= WICK_HOTSPOT_YIELDING;
  }
  return wick_hotspot_step_compiled(env, walk, vm, blob, after_java);
}
