#include "walkers/world.hpp"

#include "runtime/walkers.h"
#include "support/harness.hpp"

struct wick_env {
  const wick_runtime* runtime;
  std::vector<uint64_t> words;
};

WICK_INLINE int wick_read(wick_env* /*env*/, __u64 address, void* into, __u32 size) {
  return wick::fuzz::world().read(address, {static_cast<uint8_t*>(into), size}) ? 1 : 0;
}

WICK_INLINE int wick_read_heap(wick_env* env, __u64 address, void* into, __u32 size) {
  return wick_read(env, address, into, size);
}

WICK_INLINE int wick_find_code(wick_env* /*env*/, __u64 address, wick_code* code) {
  const auto found = wick::fuzz::world().find_code(address);
  if (!found) return WICK_WALK_BAD_ADDRESS;
  *code = *found;
  return WICK_WALK_MORE;
}

WICK_INLINE int wick_is_generated_code(wick_env* /*env*/, __u64 address) {
  const auto found = wick::fuzz::world().find_code(address);
  const bool is_generated = found && found->frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS;
  return is_generated ? WICK_ANSWER_YES : WICK_ANSWER_NO;
}

WICK_INLINE void wick_emit(wick_env* env, __u64 word) {
  env->words.push_back(word);
}

WICK_INLINE void wick_expect_object(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_expect_frames(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_expect_frames_above(wick_env* /*env*/, __u64 /*address*/, __u32 /*size*/) {}
WICK_INLINE void wick_remember(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/,
                               __u64 /*value*/) {}
WICK_INLINE __u64 wick_recall(wick_env* /*env*/, __u64 /*address*/, __u64 /*state*/) {
  return 0;
}
WICK_INLINE void wick_mention(wick_env* /*env*/, __u64 /*identity*/) {}

WICK_INLINE __u64 wick_text(wick_env* /*env*/, __u64 address) {
  return address & ~WICK_TEXT_WAS_SENT;
}

WICK_INLINE int wick_runtime_step(wick_env* env, wick_walk* walk, const wick_code* code) {
#define CALL_FRAME_STEP(name, KIND)              \
  if (env->runtime->kind == WICK_RUNTIME_##KIND) \
    return wick_##name##_step(env, walk, env->runtime, code);
  WICK_FRAME_WALKERS(CALL_FRAME_STEP)
  return WICK_WALK_NOT_MINE;
}

WICK_INLINE int wick_chain_step(wick_env* env, wick_walk* walk, __u64 kind) {
#define CALL_CHAIN_STEP(name, KIND) \
  if (kind == WICK_RUNTIME_##KIND) return wick_##name##_chain_step(env, walk, env->runtime);
  WICK_CHAIN_WALKERS(CALL_CHAIN_STEP)
  return WICK_WALK_ROOT;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" ssize_t __real_pread(int fd, void* into, size_t size, off_t offset);

extern "C" ssize_t __wrap_pread(int fd, void* into, size_t size, off_t offset) {
  if (fd >= 0) return __real_pread(fd, into, size, offset);
  const bool was_read = wick::fuzz::world().read(offset, {static_cast<uint8_t*>(into), size});
  return was_read ? static_cast<ssize_t>(size) : 0;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace wick::fuzz {
namespace {

template <typename Step>
wick_walk_status run_steps(wick_env& env, int most, Step step) {
  for (int i = 0; i < most; ++i) {
    const size_t before = env.words.size();
    const int status = step();
    require(env.words.size() - before <= WICK_MAX_STEP_WORDS && status != WICK_WALK_NOT_MINE);
    if (status != WICK_WALK_MORE) return static_cast<wick_walk_status>(status);
  }
  return WICK_WALK_TRUNCATED;
}

}  // namespace

World& world() {
  static World only;
  return only;
}

std::vector<uint64_t> walk_and_name(wick_walk start, runtime::Instance* instance,
                                    runtime::NamePool& names) {
  const wick_runtime none{WICK_RUNTIME_NONE};
  wick_env env{instance != nullptr ? &instance->layout() : &none};
  wick_code code{};
  auto status = run_steps(env, WICK_MAX_FRAMES, [&] { return wick_step(&env, &start, &code); });
  if (instance == nullptr) return env.words;

  const std::vector<uint64_t> stack = std::exchange(env.words, {});
  std::memset(start.runtime_state, 0, sizeof start.runtime_state);
  const auto chain_status = run_steps(
      env, WICK_MAX_CHAIN_STEPS, [&] { return wick_chain_step(&env, &start, env.runtime->kind); });
  std::vector<uint64_t> frames;
  instance->name({stack, env.words, chain_status}, names, frames, status);
  return frames;
}

}  // namespace wick::fuzz
