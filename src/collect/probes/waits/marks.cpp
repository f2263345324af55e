#include "waits/marks.hpp"

#include "waits/idle.hpp"

namespace wick::waits {

bool mark(std::vector<FrameId>& stack, ProfileType type, bool is_queued, std::string_view runtime,
          ProfileBuilder& builder) {
  // A thread that has been woken has work, wherever it slept.
  if (is_queued) {
    stack.push_back(builder.frame(queued_frame));
    return true;
  }
  std::vector<std::string_view> names;
  for (const FrameId frame : std::span(stack).subspan(1)) {
    names.push_back(builder.profile().name(frame));
  }
  if (!is_idle(names, runtime)) return true;
  if (type == ProfileType::Contention || type == ProfileType::ContentionCount) return false;
  stack.push_back(builder.frame(idle_frame));
  return true;
}

}  // namespace wick::waits
