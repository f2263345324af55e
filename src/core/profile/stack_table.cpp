#include "profile/stack_table.hpp"

#include <algorithm>

namespace wick {

StackTable::StackTable(std::vector<Stack> stacks, std::vector<FrameId> frames)
    : stacks_(std::move(stacks)), frames_(std::move(frames)) {
  links_.reserve(stacks_.size());
  uint32_t first = 0;
  for (const auto [shared, depth] : stacks_) {
    StackId caller = 0;
    if (shared > 0) {
      caller = static_cast<StackId>(links_.size() - 1);
      while (stacks_[caller].shared >= shared) caller = links_[caller].caller;
    }
    links_.push_back({first, caller});
    first += depth - shared;
    max_depth_ = std::max(max_depth_, depth);
  }
}

void StackTable::expand(StackId id, std::vector<FrameId>& stack) const {
  stack.resize(stacks_[id].depth);
  for (uint32_t missing = stacks_[id].depth; missing > 0; id = links_[id].caller) {
    const uint32_t shared = stacks_[id].shared;
    std::ranges::copy(own_frames(id).first(missing - shared), stack.begin() + shared);
    missing = shared;
  }
}

}  // namespace wick
