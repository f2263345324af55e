// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The native stack walker: one frame per step. The same code runs in the kernel, finishes late
// samples in the agent, and runs on arrays in the tests.
#pragma once

#include "wick/walk_arm64.h"
#include "wick/walk_env.h"
#include "wick/walk_go.h"

WICK_INLINE int wick_load_register(struct wick_env* env, struct wick_register* saved) {
  if (saved->state == WICK_REGISTER_SAVED_AT) {
    const int read = wick_read(env, saved->value, &saved->value, sizeof saved->value);
    saved->state = read ? WICK_REGISTER_KNOWN : WICK_REGISTER_LOST;
  }
  return saved->state == WICK_REGISTER_KNOWN;
}

// Nonzero if this frame's value of the register is known.
WICK_INLINE int wick_register_value(struct wick_env* env, struct wick_walk* walk, __u32 number,
                                    __u64* value) {
  if (number == WICK_REGISTER_SP) {
    *value = walk->sp;
    return 1;
  }
  if (number == WICK_REGISTER_FP || number == WICK_REGISTER_AUX) {
    struct wick_register* followed = number == WICK_REGISTER_FP ? &walk->fp : &walk->aux;
    if (!wick_load_register(env, followed)) return 0;
    *value = followed->value;
    return 1;
  }
  *value = walk->registers[number % WICK_REGISTER_COUNT];
  // Code that keeps its frame's address in a scratch register across a call, as OpenSSL's AES-GCM
  // does, can only be calling a routine of its own that leaves that register alone.
  const int was_left_alone = (WICK_SCRATCH_REGISTERS >> number % WICK_REGISTER_COUNT & 1) &&
                             *value - walk->sp <= WICK_MAX_GUESSED_FRAME_BYTES;
  return walk->interrupted || was_left_alone || wick_callees_saved_nothing(walk);
}

WICK_INLINE int wick_find_cfa(struct wick_env* env, struct wick_walk* walk,
                              const struct wick_rule* rule, __u64* cfa) {
  __u64 base = 0;
  if (rule->kind == WICK_RULE_PLT) {
    base = walk->sp + ((__s16)(walk->pc & 15) >= rule->argument ? 8 : 0);
  } else if (rule->kind == WICK_RULE_GO_SYSTEMSTACK || rule->kind == WICK_RULE_GO_CGOCALL) {
    base = wick_go_suspended_sp(env, walk, rule);
    if (base == 0) return WICK_WALK_UNREADABLE_STACK;
  } else if (!wick_register_value(env, walk, rule->cfa_register, &base)) {
    return WICK_WALK_UNSUPPORTED_RULE;
  }
  *cfa = wick_cfa_after_guess(walk, rule, base + rule->cfa_offset);
  if (rule->kind != WICK_RULE_INDIRECT) return WICK_WALK_MORE;

  __u64 index = 0;
  if ((rule->flags & WICK_RULE_HAS_INDEX) &&
      !wick_register_value(env, walk, rule->index_register, &index)) {
    return WICK_WALK_UNSUPPORTED_RULE;
  }
  if (!wick_read(env, *cfa + 8 * index, cfa, sizeof *cfa)) return WICK_WALK_UNREADABLE_STACK;
  *cfa += rule->argument;
  return WICK_WALK_MORE;
}

// How much of the stack this frame has, or 0 if its rule does not say.
WICK_INLINE __u64 wick_native_frame_bytes(struct wick_env* env, struct wick_walk* walk,
                                          const struct wick_rule* rule) {
  __u64 cfa = 0;
  const int has_cfa = rule->kind == WICK_RULE_REGISTER || rule->kind == WICK_RULE_INDIRECT;
  return has_cfa && wick_find_cfa(env, walk, rule, &cfa) == WICK_WALK_MORE ? cfa - walk->sp : 0;
}

WICK_INLINE void wick_note_saved(struct wick_register* saved, __u64 address) {
  saved->value = address;
  saved->state = WICK_REGISTER_SAVED_AT;
}

WICK_INLINE void wick_follow_registers(struct wick_env* env, struct wick_walk* walk,
                                       const struct wick_rule* rule, __u64 cfa) {
  __u32 flags = rule->flags;
  if ((flags & (WICK_RULE_FP_FROM_FP | WICK_RULE_AUX_FROM_FP)) &&
      !wick_load_register(env, &walk->fp)) {
    flags |= WICK_RULE_FP_LOST | WICK_RULE_AUX_LOST;
  }
  const __u64 fp = walk->fp.value;
  if (flags & WICK_RULE_AUX_LOST) {
    walk->aux.state = WICK_REGISTER_LOST;
  } else if (flags & WICK_RULE_AUX_FROM_FP) {
    wick_note_saved(&walk->aux, fp + rule->aux_offset);
  } else if (rule->aux_offset != 0) {
    wick_note_saved(&walk->aux, cfa + rule->aux_offset);
  }
  if (flags & WICK_RULE_FP_LOST) {
    walk->fp.state = WICK_REGISTER_LOST;
  } else if (flags & WICK_RULE_FP_FROM_FP) {
    wick_note_saved(&walk->fp, fp + rule->fp_offset);
  } else if (rule->fp_offset != 0) {
    wick_note_saved(&walk->fp, cfa + wick_slot_shift(rule) + rule->fp_offset);
  }
}

WICK_INLINE void wick_return_to(struct wick_walk* walk, __u64 pc, __u64 sp) {
  walk->pc = pc;
  walk->sp = sp;
  walk->interrupted = 0;
  walk->pc_is_return = 1;
  walk->guessed = 0;
}

WICK_INLINE int wick_follow_rule(struct wick_env* env, struct wick_walk* walk,
                                 const struct wick_rule* rule) {
  __u64 cfa = 0;
  const int status = wick_find_cfa(env, walk, rule, &cfa);
  if (status != WICK_WALK_MORE) return status;

  __u64 pc = 0;
  if (rule->flags & WICK_RULE_RA_IN_REGISTER) {
    if (!wick_register_value(env, walk, rule->ra_offset, &pc)) return WICK_WALK_UNSUPPORTED_RULE;
  } else if (!wick_read(env, cfa + wick_slot_shift(rule) + rule->ra_offset, &pc, sizeof pc)) {
    return WICK_WALK_UNREADABLE_STACK;
  }
  pc = wick_unsigned_pc(walk, pc);
  // Coroutine libraries end their stacks with a null return address.
  if (pc == 0) return walk->guessed ? WICK_WALK_NO_UNWIND_INFO : WICK_WALK_ROOT;
  if (pc == walk->pc && cfa == walk->sp) return WICK_WALK_UNSUPPORTED_RULE;

  wick_follow_registers(env, walk, rule, cfa);
  wick_return_to(walk, pc, cfa);
  if (rule->flags & WICK_RULE_CALLER_INTERRUPTED) walk->pc_is_return = 0;
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_follow_frame_pointer(struct wick_env* env, struct wick_walk* walk) {
  if (!wick_load_register(env, &walk->fp)) return WICK_WALK_NO_UNWIND_INFO;
  const __u64 fp = walk->fp.value;
  __u64 fp_and_pc[2];
  if (fp % 8 != 0 || fp - walk->sp > WICK_MAX_GUESSED_FRAME_BYTES ||
      !wick_read(env, fp, fp_and_pc, sizeof fp_and_pc)) {
    return WICK_WALK_NO_UNWIND_INFO;
  }
  walk->fp.value = fp_and_pc[0];
  walk->aux.state = WICK_REGISTER_LOST;
  wick_return_to(walk, wick_unsigned_pc(walk, fp_and_pc[1]), fp + WICK_FRAME_RECORD_BYTES);
  walk->guessed = 1;
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_leave_signal_frame(struct wick_env* env, struct wick_walk* walk) {
  // One at a time, because BPF has no stack to spare for the whole context.
  __u64 pc = 0;
  int read = wick_read(env, walk->sp + WICK_SIGNAL_PC_OFFSET, &pc, sizeof pc);
  for (__u64 number = 0; number < WICK_REGISTER_COUNT && read; ++number) {
    read = wick_read(env, walk->sp + wick_signal_register_offset(number), &walk->registers[number],
                     sizeof walk->registers[number]);
  }
  if (!read) return WICK_WALK_UNREADABLE_STACK;
  wick_walk_from_registers(walk, pc);
  return WICK_WALK_MORE;
}

// Emits the current frame and moves to its caller. `code` is room to work in.
WICK_INLINE int wick_step(struct wick_env* env, struct wick_walk* walk, struct wick_code* code) {
  if (walk->depth >= WICK_MAX_FRAMES) return WICK_WALK_TRUNCATED;
  const int found = wick_find_code(env, wick_walk_address(walk), code);
  if (found == WICK_WALK_BAD_ADDRESS && walk->guessed) return WICK_WALK_NO_UNWIND_INFO;
  if (found != WICK_WALK_MORE) return found;

  const int handled = wick_runtime_step(env, walk, code);
  if (handled == WICK_WALK_NEEDS_TABLE) return handled;
  ++walk->depth;
  if (handled != WICK_WALK_NOT_MINE) return handled;

  // A handler returns to the trampoline's first byte; the byte before belongs to something else.
  const int at_trampoline = code->rule.kind == WICK_RULE_SIGNAL && !walk->interrupted;
  wick_emit(env, code->frame + (at_trampoline ? walk->pc_is_return : 0));
  if (walk->is_first_frame) return WICK_WALK_ROOT;

  switch (code->rule.kind) {
    case WICK_RULE_UNKNOWN:
      return wick_follow_frame_pointer(env, walk);
    case WICK_RULE_SIGNAL:
      return wick_leave_signal_frame(env, walk);
    case WICK_RULE_ROOT:
      return WICK_WALK_ROOT;
    case WICK_RULE_UNSUPPORTED:
      return WICK_WALK_UNSUPPORTED_RULE;
    case WICK_RULE_GO_MORESTACK:
      return wick_go_leave_morestack(env, walk, &code->rule);
    default:
      return wick_follow_rule(env, walk, &code->rule);
  }
}
