#include "walk/walker.hpp"

#include "wick/walk.h"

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

WICK_INLINE void wick_emit(wick_env* env, __u64 frame) {
  env->frames.push_back(frame);
}

namespace wick::walk {

wick_walk_status finish(Target& target, wick_walk state, std::vector<uint64_t>& frames) {
  wick_env env{target, frames};
  int status = WICK_WALK_MORE;
  while (status == WICK_WALK_MORE) status = wick_step(&env, &state);
  return static_cast<wick_walk_status>(status);
}

}  // namespace wick::walk
