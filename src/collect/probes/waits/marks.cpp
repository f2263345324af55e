#include "waits/marks.hpp"

#include "profile/markers.hpp"

namespace wick::waits {

bool Marks::add(std::vector<FrameId>& stack, ProfileType type, sampler::Holder held_by,
                FrameKind runtime) {
  // A thread that has been woken has work, wherever it slept.
  if (held_by != sampler::Holder::None) {
    stack.push_back(
        builder_.frame(held_by == sampler::Holder::Quota ? throttled_marker : queued_marker));
    return true;
  }
  if (!idle_.is_idle(std::span(stack).subspan(1), runtime)) return true;
  if (type == ProfileType::Contention || type == ProfileType::ContentionCount) return false;
  stack.push_back(builder_.frame(idle_marker));
  return true;
}

void Marks::fold_probe(std::vector<FrameId>& stack) {
  const Profile& profile = builder_.profile();
  size_t kept = stack.size();
  for (size_t at = kept; at > 0 && profile.frames[stack[at - 1]].kind == FrameKind::Kernel; --at) {
    if (formats::spelling::is_wicks_probe(profile.text(stack[at - 1]))) kept = at - 1;
  }
  if (kept == stack.size()) return;
  stack.resize(kept);
  stack.push_back(builder_.frame(marker("[profiler]")));
}

}  // namespace wick::waits
