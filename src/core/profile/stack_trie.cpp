#include "profile/stack_trie.hpp"

#include <algorithm>
#include <utility>

namespace wick {

StackTrie::NodeId StackTrie::later_child(Node wanted) {
  const NodeId id = later_children_.find_or_add(
      BytesHash()(wanted), nodes_.size(), [&](NodeId known) { return nodes_[known] == wanted; });
  if (id == nodes_.size()) nodes_.push_back(wanted);
  return id;
}

StackTable StackTrie::to_table(std::span<const Leaf> leaves, std::vector<StackId>& ids) && {
  later_children_ = {};
  // First the size of each subtree. Once a node has its place in preorder, this is where its next
  // child goes, and its `parent` is that place.
  std::vector<uint32_t> next(nodes_.size(), 1);
  for (size_t id = nodes_.size(); id-- > 1;) next[nodes_[id].parent] += next[id];
  next[root] = 1;
  for (size_t id = 1; id < nodes_.size(); ++id) {
    const uint32_t place = next[nodes_[id].parent];
    next[nodes_[id].parent] += std::exchange(next[id], place + 1);
    nodes_[id].parent = place;
  }
  std::vector<FrameId> frames = std::move(next);
  for (size_t id = 1; id < nodes_.size(); ++id) frames[nodes_[id].parent - 1] = nodes_[id].frame;
  frames.pop_back();

  std::vector<std::pair<uint32_t, uint32_t>> order;  // a place, and a position in `leaves`
  order.reserve(leaves.size());
  for (const Leaf& leaf : leaves) order.emplace_back(nodes_[leaf.node].parent, order.size());
  nodes_ = std::vector<Node>();
  std::ranges::sort(order, {}, [](const auto& each) { return each.first; });

  // The nodes between two neighbours in preorder are a chain of calls, which ends in the second.
  std::vector<StackTable::Stack> stacks;
  ids.resize(leaves.size());
  uint32_t previous = 0;
  for (const auto& [place, position] : order) {
    const uint32_t own = place - std::exchange(previous, place);
    const uint32_t depth = leaves[position].depth;
    if (own > 0 || stacks.empty()) stacks.push_back({depth - own, depth});
    ids[position] = static_cast<StackId>(stacks.size() - 1);
  }
  return {std::move(stacks), std::move(frames)};
}

}  // namespace wick
