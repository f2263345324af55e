#include "walk/walker.hpp"

#include "runtime/context/thread.h"
#include "runtime/walkers.h"

struct wick_env {
  wick::walk::Target& target;
  std::vector<uint64_t>& frames;
};

WICK_INLINE int wick_read(wick_env* env, __u64 address, void* into, __u32 size) {
  return env->target.read(address, {static_cast<uint8_t*>(into), size}) ? 1 : 0;
}

WICK_INLINE int wick_find_code(wick_env* env, __u64 address, wick_code* code) {
  return env->target.find_code(address, *code);
}

WICK_INLINE int wick_is_generated_code(wick_env* env, __u64 address) {
  wick_code code{};
  const bool is_generated = env->target.find_code(address, code) == WICK_WALK_MORE &&
                            code.frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS;
  return is_generated ? WICK_ANSWER_YES : WICK_ANSWER_NO;
}

WICK_INLINE int wick_read_heap(wick_env* env, __u64 address, void* into, __u32 size) {
  return env->target.read_heap(address, {static_cast<uint8_t*>(into), size}) ? 1 : 0;
}

WICK_INLINE void wick_expect_object(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_expect_frames(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_expect_frames_above(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_remember(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/,
                               __u64 /*value*/) {}
WICK_INLINE __u64 wick_recall(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/) {
  return 0;
}

WICK_INLINE void wick_emit(wick_env* env, __u64 word) {
  env->frames.push_back(word);
}

WICK_INLINE void wick_mention(wick_env* /*env*/, __u64 /*identity*/) {}

WICK_INLINE __u64 wick_text(wick_env* /*env*/, __u64 address) {
  return address & ~WICK_TEXT_WAS_SENT;
}

WICK_INLINE int wick_runtime_step(wick_env* env, [[maybe_unused]] wick_walk* walk,
                                  [[maybe_unused]] const wick_code* code) {
  const wick_runtime* runtime = env->target.runtime();
  if (runtime == nullptr) return WICK_WALK_NOT_MINE;
#define CALL_FRAME_STEP(name, KIND) \
  if (runtime->kind == WICK_RUNTIME_##KIND) return wick_##name##_step(env, walk, runtime, code);
  WICK_FRAME_WALKERS(CALL_FRAME_STEP)
  return WICK_WALK_NOT_MINE;
}

WICK_INLINE int wick_chain_step(wick_env* env, wick_walk* walk, __u64 kind) {
#define CALL_CHAIN_STEP(name, KIND) \
  if (kind == WICK_RUNTIME_##KIND)  \
    return wick_##name##_chain_step(env, walk, env->target.runtime());
  WICK_CHAIN_WALKERS(CALL_CHAIN_STEP)
  return WICK_WALK_ROOT;
}

namespace wick::walk {
namespace {

wick_walk_status walk_stack(Target& target, wick_walk& state, std::vector<uint64_t>& frames) {
  wick_env env{target, frames};
  wick_code code{};
  int status = WICK_WALK_MORE;
  while (status == WICK_WALK_MORE) status = wick_step(&env, &state, &code);
  return static_cast<wick_walk_status>(status);
}

}  // namespace

wick_walk_status finish(Target& target, wick_walk state, std::vector<uint64_t>& frames) {
  state.is_late = 1;
  return walk_stack(target, state, frames);
}

wick_walk_status walk_at_rest(Target& target, wick_walk state, std::vector<uint64_t>& frames,
                              Chain& chain, uint64_t context_kind) {
  const wick_walk_status status = walk_stack(target, state, frames);
  wick_env env{target, chain.words};
  if (const wick_runtime* runtime = target.runtime()) {
    chain.status =
        static_cast<wick_walk_status>(wick_walk_chain(&env, &state, runtime->kind, status));
  }
  wick_describe_thread(&env, &state, context_kind, &chain.thread);
  return status;
}

}  // namespace wick::walk
