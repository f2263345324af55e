#include "query/graph_sketch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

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

std::vector<int64_t> GraphSketch::totals() const {
  std::vector<int64_t> totals = ends_;
  totals.resize(trie_.size());
  for (size_t id = trie_.size(); id-- > 1;) totals[trie_[id].parent] += totals[id];
  return totals;
}

void GraphSketch::keep_widest(size_t count) {
  const std::vector<int64_t> widths = totals();
  fit_stride(widths);
  const std::vector<bool> is_kept = choose_widest(widths, count);
  const StackTrie all = std::exchange(trie_, {});
  ends_ = {widths[StackTrie::root]};
  std::vector<StackTrie::NodeId> copies(all.size());
  for (StackTrie::NodeId id = 1; id < all.size(); ++id) {
    if (!is_kept[id]) continue;
    const StackTrie::NodeId parent = copies[all[id].parent];
    copies[id] = trie_.child(parent, all[id].frame);
    ends_.push_back(widths[id]);
    ends_[parent] -= widths[id];
  }
}

StackTrie GraphSketch::finish() && {
  keep_widest(4 * shown_nodes_);
  const std::vector<int64_t> widths = totals();
  std::vector<std::tuple<StackTrie::NodeId, int64_t, StackTrie::NodeId>> by_parent;
  by_parent.reserve(trie_.size());
  for (StackTrie::NodeId id = 1; id < trie_.size(); ++id)
    by_parent.emplace_back(trie_[id].parent, widths[id], id);
  std::ranges::sort(by_parent);
  std::vector<uint32_t> first_child(trie_.size(), by_parent.size());
  for (uint32_t at = by_parent.size(); at-- > 0;) first_child[std::get<0>(by_parent[at])] = at;

  StackTrie ordered;
  // Each is a node, and its parent's copy.
  std::vector<std::pair<StackTrie::NodeId, StackTrie::NodeId>> unvisited = {{}};
  while (!unvisited.empty()) {
    const auto [id, parent] = unvisited.back();
    unvisited.pop_back();
    const auto copy = id == StackTrie::root ? id : ordered.child(parent, trie_[id].frame);
    for (size_t at = first_child[id]; at < by_parent.size() && std::get<0>(by_parent[at]) == id;
         ++at) {
      unvisited.emplace_back(std::get<2>(by_parent[at]), copy);
    }
  }
  return ordered;
}

}  // namespace wick::query
