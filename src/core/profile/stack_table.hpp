// Many stacks in front coding: each keeps only the frames that it does not share with the one
// before it. A pass over all of them then costs their call tree's size, not the sum of their
// depths.
#pragma once

#include <span>
#include <vector>

#include "profile/frame.hpp"

namespace wick {

using StackId = uint32_t;

class StackTable {
 public:
  struct Stack {
    uint32_t shared = 0;  // how many frames from the root are those of the stack before
    uint32_t depth = 0;
  };

  StackTable() = default;
  // `frames` has each stack's own frames, one stack after another. The caller sees that there are
  // enough of them, and that no stack shares more than it, or the one before it, has.
  StackTable(std::vector<Stack> stacks, std::vector<FrameId> frames);

  size_t size() const { return stacks_.size(); }
  uint32_t max_depth() const { return max_depth_; }
  const std::vector<Stack>& stacks() const { return stacks_; }
  const std::vector<FrameId>& frames() const { return frames_; }

  std::span<const FrameId> own_frames(StackId id) const {
    return {frames_.data() + links_[id].first, stacks_[id].depth - stacks_[id].shared};
  }

  // The whole stack, from the root to the leaf.
  void expand(StackId id, std::vector<FrameId>& stack) const;

 private:
  struct Link {
    uint32_t first = 0;  // into frames_
    StackId caller = 0;  // the stack that has the last shared frame as its own
  };

  std::vector<Stack> stacks_;
  std::vector<FrameId> frames_;
  std::vector<Link> links_;
  uint32_t max_depth_ = 0;
};

}  // namespace wick
