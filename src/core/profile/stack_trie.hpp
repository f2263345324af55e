// A tree of calls that grows by one frame at a time, at 8 bytes a node. One thread. Its size
// follows its input, which the caller bounds.
#pragma once

#include <span>
#include <vector>

#include "base/hash.hpp"
#include "profile/position_index.hpp"
#include "profile/stack_table.hpp"

namespace wick {

class StackTrie {
 public:
  using NodeId = uint32_t;  // greater than its parent's
  static constexpr NodeId root = 0;

  struct Node {
    NodeId parent = root;
    FrameId frame = UINT32_MAX;

    bool operator==(const Node&) const = default;
  };
  // Where a stack ends.
  struct Leaf {
    NodeId node = root;
    uint32_t depth = 0;
  };

  size_t size() const { return nodes_.size(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }

  // Makes it if it is missing. Most nodes are an only child, made just after their parent, and are
  // found there with no hashing.
  NodeId child(NodeId parent, FrameId frame) {
    const Node wanted{parent, frame};
    if (parent + 1 == nodes_.size()) nodes_.push_back(wanted);
    return nodes_[parent + 1] == wanted ? parent + 1 : later_child(wanted);
  }

  std::optional<NodeId> find(NodeId parent, FrameId frame) const {
    const Node wanted{parent, frame};
    if (parent + 1 < nodes_.size() && nodes_[parent + 1] == wanted) return parent + 1;
    return later_children_.find(BytesHash()(wanted),
                                [&](NodeId known) { return nodes_[known] == wanted; });
  }

  // The distinct stacks among `leaves`, and in `ids` the one that each is. Every node must lie on
  // one of them.
  StackTable to_table(std::span<const Leaf> leaves, std::vector<StackId>& ids) &&;

 private:
  NodeId later_child(Node wanted);

  std::vector<Node> nodes_ = {{}};
  PositionIndex later_children_;
};

}  // namespace wick
