#include "walk/walker.hpp"

#include <algorithm>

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

WICK_INLINE int wick_read_heap(wick_env* env, __u64 address, void* into, __u32 size) {
  return env->target.read_heap(address, {static_cast<uint8_t*>(into), size}) ? 1 : 0;
}

WICK_INLINE void wick_expect_object(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_expect_frames(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_remember(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/,
                               __u64 /*value*/) {}
WICK_INLINE __u64 wick_recall(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/) {
  return 0;
}

WICK_INLINE void wick_emit(wick_env* env, __u64 word) {
  env->frames.push_back(word);
}

WICK_INLINE void wick_mention(wick_env* /*env*/, __u64 /*identity*/) {}

WICK_INLINE int wick_runtime_step(wick_env* env, [[maybe_unused]] wick_walk* walk,
                                  [[maybe_unused]] const wick_code* code) {
  const wick_runtime* runtime = env->target.runtime();
  if (runtime == nullptr) return WICK_WALK_NOT_MINE;
#define CALL_FRAME_STEP(name, KIND) \
  if (runtime->kind == WICK_RUNTIME_##KIND) return wick_##name##_step(env, walk, runtime, code);
  WICK_FRAME_WALKERS(CALL_FRAME_STEP)
  return WICK_WALK_NOT_MINE;
}

namespace wick::walk {

wick_walk_status finish(Target& target, wick_walk state, std::vector<uint64_t>& frames) {
  wick_env env{target, frames};
  state.is_late = 1;
  int status = WICK_WALK_MORE;
  while (status == WICK_WALK_MORE) status = wick_step(&env, &state);
  return static_cast<wick_walk_status>(status);
}

wick_walk_status walk_at_rest(Target& target, wick_walk state, std::vector<uint64_t>& frames,
                              Chain& chain) {
  wick_env env{target, frames};
  int status = WICK_WALK_MORE;
  while (status == WICK_WALK_MORE) status = wick_step(&env, &state);

  const wick_runtime* runtime = target.runtime();
  if (runtime != nullptr && (status != WICK_WALK_ROOT || state.runtime_state[0] != 0)) {
    wick_env chain_env{target, chain.words};
    std::ranges::fill(state.runtime_state, 0);
    int step = WICK_WALK_MORE;
    for (int count = 0; count < WICK_MAX_CHAIN_STEPS && step == WICK_WALK_MORE; ++count) {
      step = WICK_WALK_ROOT;
#define CALL_CHAIN_STEP(name, KIND)         \
  if (runtime->kind == WICK_RUNTIME_##KIND) \
    step = wick_##name##_chain_step(&chain_env, &state, runtime);
      WICK_CHAIN_WALKERS(CALL_CHAIN_STEP)
    }
    chain.status =
        step == WICK_WALK_MORE ? WICK_WALK_TRUNCATED : static_cast<wick_walk_status>(step);
  }
  return static_cast<wick_walk_status>(status);
}

}  // namespace wick::walk
