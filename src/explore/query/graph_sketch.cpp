#include "query/graph_sketch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "query/graph_sum.hpp"

namespace wick::query {

namespace {

// A call that is just wide enough to be shown is sampled about this often.
constexpr double samples_of_narrowest = 6;

}  // namespace

// Systematic sampling: a stack is taken each time the running sum passes a stride. Neighbours in a
// table share their callers, so a call's estimate is off by far less than with random draws.
void GraphSketch::add(const SiteStacks& stacks) {
  const auto all =
      static_cast<double>(std::reduce(stacks.values.begin(), stacks.values.end(), seen_));
  const auto choose_stride = [&] {
    return std::max<int64_t>(std::llround(all * stride_share_), 1);
  };
  int64_t stride = choose_stride();
  std::vector<FrameId> stack;
  std::vector<StackTrie::NodeId> path = {StackTrie::root};  // as far as it is known for `stack`
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    path.resize(std::min<size_t>(path.size(), stacks.table.stacks()[id].shared + 1));
    seen_ += stacks.values[id];
    unsampled_ += stacks.values[id];
    if (unsampled_ < stride) continue;
    stacks.table.expand(id, stack);
    for (const FrameId frame : std::span(stack).subspan(path.size() - 1)) {
      path.push_back(trie_.child(path.back(), stacks.site(frame)));
    }
    ends_.resize(trie_.size());
    ends_[path.back()] += unsampled_ / stride * stride;
    unsampled_ %= stride;
    if (trie_.size() <= 24 * shown_nodes_) continue;
    keep_widest(10 * shown_nodes_);
    stride = choose_stride();
    path.resize(1);
  }
}

void GraphSketch::fit_stride(std::vector<int64_t> totals) {
  if (totals.size() <= shown_nodes_) return;
  std::ranges::nth_element(totals, totals.begin() + static_cast<ptrdiff_t>(shown_nodes_),
                           std::greater());
  const double narrowest = static_cast<double>(totals[shown_nodes_]) / static_cast<double>(seen_);
  // Deep stacks make many calls wide, and yet each stack must have its chance.
  stride_share_ =
      std::min(narrowest / samples_of_narrowest, 0.5 / static_cast<double>(shown_nodes_));
}

void GraphSketch::keep_widest(size_t count) {
  const StackTrie all = std::exchange(trie_, {});
  std::vector<int64_t> totals = std::exchange(ends_, {});
  totals.resize(all.size());
  for (size_t id = all.size(); id-- > 1;) totals[all[id].parent] += totals[id];
  fit_stride(totals);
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
  keep_widest(4 * shown_nodes_);
  return std::move(trie_);
}

}  // namespace wick::query
