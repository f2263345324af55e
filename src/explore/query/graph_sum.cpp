#include "query/graph_sum.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "profile/stack_trie.hpp"

namespace wick::query {
namespace {

constexpr size_t max_summed_nodes = 500'000;

}  // namespace

std::vector<bool> choose_widest(const std::vector<int64_t>& totals, size_t count) {
  int64_t too_narrow = 0;
  if (totals.size() > count) {
    std::vector<int64_t> sorted = totals;
    std::ranges::nth_element(sorted, sorted.begin() + static_cast<ptrdiff_t>(count),
                             std::greater());
    too_narrow = sorted[count];
  }
  auto spare = static_cast<ptrdiff_t>(count) -
               std::ranges::count_if(totals, [&](int64_t total) { return total > too_narrow; });
  std::vector<bool> chosen;
  chosen.reserve(totals.size());
  for (const int64_t total : totals) {
    chosen.push_back(total > too_narrow || (total > 0 && total == too_narrow && spare-- > 0));
  }
  return chosen;
}

FlameTree widest_calls(const SiteStacks& stacks, const SiteNumbers& numbers, size_t max_nodes) {
  using NodeId = StackTrie::NodeId;
  StackTrie trie;
  std::vector<int64_t> self;
  std::vector<NodeId> path = {StackTrie::root};
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    path.resize(stacks.table.stacks()[id].shared + 1);
    for (const FrameId frame : stacks.table.own_frames(id))
      path.push_back(trie.child(path.back(), stacks.site(frame)));
    self.resize(trie.size());
    self[path.back()] += stacks.values[id];
  }
  std::vector<int64_t> totals = self;
  for (size_t node = trie.size(); node-- > 1;) totals[trie[node].parent] += totals[node];
  const std::vector<bool> is_kept = choose_widest(totals, max_nodes);

  FlameTree tree{.sites = {{"total"}}};
  std::vector<NodeId> first_child(trie.size());
  std::vector<NodeId> next_sibling(trie.size());
  for (NodeId node = 1; node < trie.size(); ++node) {
    if (is_kept[node]) next_sibling[node] = std::exchange(first_child[trie[node].parent], node);
    tree.pruned |= !is_kept[node] && totals[node] > 0;
  }
  std::vector<uint32_t> positions(numbers.size());
  for (std::vector<std::pair<NodeId, uint32_t>> unvisited = {{}}; !unvisited.empty();) {
    const auto [node, depth] = unvisited.back();
    unvisited.pop_back();
    for (NodeId child = first_child[node]; child != StackTrie::root; child = next_sibling[child])
      unvisited.emplace_back(child, depth + 1);
    if (depth > 0 && positions[trie[node].frame] == 0) {
      positions[trie[node].frame] = tree.sites.size();
      tree.sites.push_back(numbers.site(trie[node].frame));
    }
    tree.nodes.push_back(
        {depth, depth > 0 ? positions[trie[node].frame] : 0, self[node], totals[node]});
  }
  return tree;
}

void GraphSum::add(const FlameTree& tree) {
  merge(tree, true);
  ++trees_;
  if (tree.pruned) error_bound_ += std::ranges::min(tree.nodes, {}, &FlameNode::total).total;
  if (nodes_.size() > max_summed_nodes) error_bound_ += keep_widest(max_summed_nodes / 2);
}

void GraphSum::add_places(const FlameTree& tree) {
  merge(tree, false);
}

void GraphSum::merge(const FlameTree& tree, bool with_values) {
  std::vector<FrameId> sites;
  sites.reserve(tree.sites.size());
  sites.push_back(0);  // the root is no function
  for (const Site& site : std::span(tree.sites).subspan(1)) sites.push_back(frame_for(site, site));
  std::vector<uint32_t> path;
  for (const FlameNode& theirs : tree.nodes) {
    path.resize(theirs.depth);
    path.push_back(path.empty() ? 0 : child(path.back(), sites[theirs.site]));
    Node& node = nodes_[path.back()];
    if (with_values) {
      node.self += theirs.self;
      node.total += theirs.total;
    }
    if (theirs.place == 0 || theirs.total <= node.frame_weight) continue;
    const Site& place = tree.places[theirs.place];
    node.frame = frame_for(tree.sites[theirs.site], place);
    node.frame_weight = theirs.total;
  }
}

FrameId GraphSum::frame_for(const Site& site, const Site& place) {
  const FrameId id = builder_.frame(FrameText{
      .name = site.name, .file = place.file, .line = place.line, .is_unnamed = site.is_unnamed});
  if (id == kinds_.size()) kinds_.push_back(site.kind);
  kinds_[id] = prevailing_kind(kinds_[id], site.kind);
  return id;
}

uint32_t GraphSum::child(uint32_t parent, FrameId site) {
  const uint32_t found = index_.find_or_add(
      BytesHash()(std::array{parent, site}), nodes_.size(),
      [&](uint32_t known) { return nodes_[known].parent == parent && nodes_[known].site == site; });
  if (found == nodes_.size()) nodes_.push_back({parent, site, site});
  return found;
}

int64_t GraphSum::keep_widest(size_t count) {
  std::vector<Node> all = std::exchange(nodes_, {nodes_.front()});
  index_ = {};
  std::vector<int64_t> totals(all.size());
  std::ranges::transform(all, totals.begin(), &Node::total);
  const std::vector<bool> is_kept = choose_widest(totals, count);
  int64_t widest_gone = 0;
  std::vector<uint32_t> moved_to(all.size());
  for (size_t at = 1; at < all.size(); ++at) {
    Node& node = all[at];
    if (!is_kept[at]) {
      widest_gone = std::max(widest_gone, node.total);
      continue;
    }
    node.parent = moved_to[node.parent];
    moved_to[at] = child(node.parent, node.site);
    nodes_.back() = node;
  }
  return widest_gone;
}

Profile GraphSum::finish(size_t max_nodes) && {
  keep_widest(max_nodes);
  std::vector<int64_t> left_out(nodes_.size());
  for (size_t at = 0; at < nodes_.size(); ++at) {
    left_out[at] += nodes_[at].total - nodes_[at].self;
    if (at > 0) left_out[nodes_[at].parent] -= nodes_[at].total;
  }
  const FrameId nameless = builder_.frame(Frame{});
  Profile profile = std::move(builder_).finish();
  for (FrameId id = 0; id < kinds_.size(); ++id) profile.frames[id].kind = kinds_[id];
  std::vector<FrameId>& stored = profile.stack_frames;
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].self == 0 && left_out[node] == 0) continue;
    const auto first = static_cast<uint32_t>(stored.size());
    for (uint32_t at = node; at != 0; at = nodes_[at].parent) stored.push_back(nodes_[at].frame);
    std::reverse(stored.begin() + first, stored.end());
    const auto depth = static_cast<uint32_t>(stored.size() - first);
    // The two share their frames.
    stored.push_back(nameless);
    if (nodes_[node].self > 0) profile.samples.push_back({first, depth, nodes_[node].self});
    if (left_out[node] > 0) profile.samples.push_back({first, depth + 1, left_out[node]});
  }
  return profile;
}

}  // namespace wick::query
