#include "query/graph_sketch.hpp"

#include <algorithm>
#include <numeric>

#include "query/graph_sum.hpp"

namespace wick::query {

// Systematic sampling: a stack is taken each time the running sum passes a stride. Neighbours in a
// table share their callers, so a call's estimate is off by far less than with random draws.
void GraphSketch::add(const SiteStacks& stacks) {
  seen_ += std::reduce(stacks.values.begin(), stacks.values.end());
  const int64_t stride = std::max<int64_t>(seen_ / static_cast<int64_t>(wanted_nodes_ / 2), 1);
  std::vector<FrameId> stack;
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    unsampled_ += stacks.values[id];
    if (unsampled_ < stride) continue;
    stacks.table.expand(id, stack);
    StackTrie::NodeId node = StackTrie::root;
    for (const FrameId frame : stack) node = trie_.child(node, stacks.site(frame));
    ends_.resize(trie_.size());
    ends_[node] += unsampled_ / stride * stride;
    unsampled_ %= stride;
    if (trie_.size() > 8 * wanted_nodes_) keep_widest(3 * wanted_nodes_);
  }
}

void GraphSketch::keep_widest(size_t count) {
  const StackTrie all = std::exchange(trie_, {});
  std::vector<int64_t> totals = std::exchange(ends_, {});
  totals.resize(all.size());
  for (size_t id = all.size(); id-- > 1;) totals[all[id].parent] += totals[id];
  const std::vector<bool> is_kept = choose_widest(totals, count);

  std::vector<StackTrie::NodeId> kept;
  for (StackTrie::NodeId id = 1; id < all.size(); ++id) {
    if (is_kept[id]) kept.push_back(id);
  }
  const auto parent_of = [&](StackTrie::NodeId id) { return all[id].parent; };
  std::ranges::sort(kept, {}, [&](auto id) { return std::pair(parent_of(id), totals[id]); });
  std::vector<uint32_t> children_end(all.size());
  for (uint32_t at = 0; at < kept.size(); ++at) children_end[parent_of(kept[at])] = at + 1;

  // Each is a node of `all`, and its parent's copy.
  std::vector<std::pair<StackTrie::NodeId, StackTrie::NodeId>> unvisited = {{}};
  while (!unvisited.empty()) {
    const auto [id, parent] = unvisited.back();
    unvisited.pop_back();
    const bool is_root = id == StackTrie::root;
    const StackTrie::NodeId copy = is_root ? id : trie_.child(parent, all[id].frame);
    ends_.push_back(totals[id]);
    if (!is_root) ends_[parent] -= totals[id];
    uint32_t at = children_end[id];
    while (at > 0 && parent_of(kept[at - 1]) == id) --at;
    for (; at < children_end[id]; ++at) unvisited.emplace_back(kept[at], copy);
  }
}

StackTrie GraphSketch::finish() && {
  keep_widest(wanted_nodes_);
  return std::move(trie_);
}

}  // namespace wick::query
