// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// .NET's walker. Managed code is walked by its frame pointers; layout.h says what this adds.
#pragma once

#include "runtime/dotnet/layout.h"
#include "wick/walk.h"

WICK_INLINE void wick_dotnet_emit_words(struct wick_env* env, __u64 address, __u64 first,
                                        __u64 stride) {
  wick_emit(env, wick_runtime_frame(3, address));
  for (__u64 i = 0; i < 3; ++i) wick_emit(env, wick_read_pointer(env, first + i * stride));
}

WICK_INLINE int wick_dotnet_step(struct wick_env* env, struct wick_walk* walk,
                                 const struct wick_runtime* runtime, const struct wick_code* code) {
  if (code->rule.kind != WICK_RULE_UNKNOWN) return WICK_WALK_NOT_MINE;
  const struct wick_dotnet_layout* layout = (const struct wick_dotnet_layout*)runtime->layout;
  // NOLINTNEXTLINE(modernize-loop-convert): this is C too.
  for (int i = 0; i < WICK_DOTNET_REPLACED && walk->guessed; ++i) {
    if (layout->replaced[i].pc != walk->pc) continue;
    const __u64 slot = walk->sp + layout->replaced[i].bytes;
    wick_return_to(walk, wick_read_pointer(env, slot), slot + 8);
    return WICK_WALK_MORE;
  }
  if (walk->guessed) wick_mention(env, walk->pc);
  wick_dotnet_emit_words(env, wick_walk_address(walk), walk->sp + 8, 16);
  if (walk->interrupted) {
    wick_dotnet_emit_words(env, 0, walk->sp, 16);
    wick_dotnet_emit_words(env, 0, walk->sp + 48, 8);
  }
  return WICK_WALK_NOT_MINE;
}
