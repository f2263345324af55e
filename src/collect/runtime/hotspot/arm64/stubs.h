// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Leaves HotSpot's stubs and adapters on arm64. Some link a frame, some only lower sp and some do
// neither. Java code leaves the frame pointer alone, so it may well belong to a frame far above.
#pragma once

#include "runtime/hotspot/arm64/link.h"

#define WICK_HOTSPOT_SIGN_LINK 0xd503231fU             // paciaz
#define WICK_HOTSPOT_TRAMPOLINE 0xd61f010058000048ULL  // ldr x8, .+8; br x8

// What the call that returns to `pc` called, or WICK_HOTSPOT_INDIRECT_CALL. Zero for no call.
WICK_INLINE __u64 wick_hotspot_callee(struct wick_env* env, __u64 pc) {
  __u32 words[4];
  if (pc % 4 != 0 || !wick_read_heap(env, pc - sizeof words, words, sizeof words)) return 0;
  if (wick_arm64_is_direct_call(words[3])) {
    const __u64 target = wick_arm64_target(words[3], pc - 4);
    const int is_far = wick_hotspot_field(env, target, 8) == WICK_HOTSPOT_TRAMPOLINE;
    return is_far ? wick_hotspot_field(env, target + 8, 8) : target;
  }
  if (!wick_arm64_is_indirect_call(words[3])) return 0;
  const __u32 through = words[3] >> 5 & 31;
  // adrp and add
  if ((words[1] & 0x9f00001f) == (0x90000000 | through) &&
      (words[2] & 0xffc003ff) == (0x91000000 | through << 5 | through)) {
    const __s64 pages = wick_arm64_signed(words[1], 5, 19) * 4 + (words[1] >> 29 & 3);
    return ((pc - 12) & ~0xfffULL) + pages * 4096 + (words[2] >> 10 & 0xfff);
  }
  // movz and two of movk
  if ((words[0] & 0xffe0001f) == (0xd2800000 | through) && words[1] >> 21 == 0x795 &&
      words[2] >> 21 == 0x796) {
    return (__u64)(__u16)(words[2] >> 5) << 32 | (__u64)(__u16)(words[1] >> 5) << 16 |
           (__u16)(words[0] >> 5);
  }
  return WICK_HOTSPOT_INDIRECT_CALL;
}

// Whether a function starts by pushing the frame pointer.
WICK_INLINE int wick_hotspot_saves_fp(struct wick_env* env, __u64 entry) {
  const __u64 words = wick_hotspot_field(env, entry, 8);
  return (__u32)words == WICK_ARM64_PUSH_RECORD ||
         words == ((__u64)WICK_ARM64_PUSH_RECORD << 32 | WICK_HOTSPOT_SIGN_LINK);
}

// The return address at the frame pointer, or zero.
WICK_INLINE __u64 wick_hotspot_pc_at_fp(struct wick_env* env, struct wick_walk* walk) {
  const int is_near = wick_load_register(env, &walk->fp) &&
                      walk->fp.value - walk->sp <= WICK_HOTSPOT_MAX_ARGUMENT_BYTES;
  return is_near ? wick_hotspot_saved_pc(env, walk, walk->fp.value + 8) : 0;
}

// Whether the stub has linked a frame, where nothing more sure is known. One that jumps on has
// none.
WICK_INLINE int wick_hotspot_seems_linked(struct wick_env* env, const struct wick_walk* walk,
                                          const struct wick_hotspot_link* link, __u64 pc_at_fp,
                                          struct wick_hotspot_range code) {
  if (link->ahead == WICK_ARM64_UNLINK) return 1;
  if (wick_arm64_is_indirect_jump(link->ahead) || wick_arm64_is_direct_jump(link->ahead)) return 0;
  const __u64 lr = wick_hotspot_link_register(walk);
  if (walk->interrupted) return lr == pc_at_fp || wick_hotspot_holds(&code, lr);
  return !wick_hotspot_is_interpreted_frame(env, walk->fp.value);
}

// Nonzero once it has moved to the caller. The ways out are tried from the surest to the least
// sure.
WICK_INLINE int wick_hotspot_leave_stub(struct wick_env* env, struct wick_walk* walk,
                                        const struct wick_hotspot_layout* vm, __u64 blob) {
  const struct wick_hotspot_range code = wick_hotspot_blob_range(env, vm, blob);
  const __u64 pc_at_fp = wick_hotspot_pc_at_fp(env, walk);
  const __u64 fp_slot = walk->fp.value;
  const __u64 callee = wick_hotspot_callee(env, pc_at_fp);
  if (wick_hotspot_holds(&code, callee) && wick_hotspot_saves_fp(env, callee)) {
    return wick_hotspot_return(walk, pc_at_fp, fp_slot + 8, 1) == WICK_WALK_MORE;
  }

  const struct wick_hotspot_link link = wick_hotspot_find_link(env, walk, code);
  const __u64 bytes = wick_hotspot_frame_bytes(env, vm, blob);
  __u64 pc = link.pc;
  __u64 slot = link.sp - 8;
  int saved_fp = link.fp_slot != 0;
  if (pc == 0 && bytes != 0 && link.ahead != WICK_ARM64_UNLINK) {
    slot = walk->sp + bytes - 8;
    pc = wick_hotspot_saved_pc(env, walk, slot);
    saved_fp = 1;
    if (!wick_hotspot_holds(&vm->code_cache, pc)) pc = 0;
  }
  if (pc == 0 && callee != 0 && wick_hotspot_seems_linked(env, walk, &link, pc_at_fp, code)) {
    pc = pc_at_fp;
    slot = fp_slot + 8;
    saved_fp = 1;
  }
  if (pc == 0) {
    pc = wick_hotspot_link_register(walk);
    slot = link.sp - 8;
    saved_fp = 0;
    if (bytes != 0 || wick_hotspot_holds(&code, pc)) return 0;
  }
  // The interpreter sets the link register by hand.
  if (!wick_hotspot_holds(&vm->code_cache, pc) && wick_hotspot_callee(env, pc) == 0) return 0;
  wick_hotspot_return(walk, pc, slot, saved_fp);
  return 1;
}
