#include "query/graph_counter.hpp"

#include <algorithm>
#include <tuple>

namespace wick::query {

GraphCounter::GraphCounter(StackTrie shape)
    : shape_(std::move(shape)), self_(shape_.size()), lines_(shape_.size()) {
  for (StackTrie::NodeId node = 0; node < lines_.size(); ++node) lines_[node].node = node;
}

uint32_t GraphCounter::line_of(StackTrie::NodeId node, SiteId site) {
  if (lines_[node].site == no_site) lines_[node].site = site;
  if (lines_[node].site == site) return node;
  const auto [found, is_new] = later_lines_.try_emplace(uint64_t{node} << 32 | site, lines_.size());
  if (is_new) lines_.push_back({node, site});
  return found->second;
}

// As in TableSum, a call's total is what the running sum grows by while it is on the stack.
void GraphCounter::add(const SiteStacks& stacks) {
  std::vector<uint32_t> path = {StackTrie::root};  // of lines, as far as the stack is in the tree
  int64_t sum = 0;
  const auto return_to = [&](size_t length) {
    for (; path.size() > length; path.pop_back()) lines_[path.back()].total += sum;
  };
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    const auto [shared, depth] = stacks.table.stacks()[id];
    return_to(shared + 1);
    if (path.size() == shared + 1) {
      StackTrie::NodeId node = lines_[path.back()].node;
      for (const FrameId frame : stacks.table.own_frames(id)) {
        const auto child = shape_.find(node, stacks.site(frame));
        if (!child) break;
        node = *child;
        path.push_back(line_of(node, stacks.sites.of(frame, Detail::Lines)));
        lines_[path.back()].total -= sum;
      }
      if (path.size() == depth + 1) self_[node] += stacks.values[id];
    }
    sum += stacks.values[id];
  }
  return_to(0);
}

FlameTree GraphCounter::finish(const SiteNumbers& numbers) const {
  std::vector<FlameNode> nodes(shape_.size());
  std::vector<const Line*> busiest(shape_.size());
  const auto rank = [&](const Line& line) {
    const FrameText text = numbers.text(line.site);
    return std::tuple(line.total, text.line, text.file);
  };
  for (const Line& line : lines_) {
    nodes[line.node].total += line.total;
    if (line.site == no_site || line.total == 0) continue;
    const auto [total, number, file] = rank(line);
    const Line*& best = busiest[line.node];
    if ((number != 0 || !file.empty()) && (best == nullptr || rank(line) > rank(*best)))
      best = &line;
  }

  FlameTree tree{.sites = {{"total"}}};
  const auto position = [&numbers](SiteId id, std::vector<uint32_t>& known,
                                   std::vector<Site>& list) {
    if (known[id] == 0) {
      known[id] = list.size();
      list.push_back(numbers.site(id));
    }
    return known[id];
  };
  std::vector<uint32_t> sites(numbers.size());
  std::vector<uint32_t> places(numbers.size());
  for (StackTrie::NodeId id = 0; id < nodes.size(); ++id) {
    FlameNode& node = nodes[id];
    node.self = self_[id];
    if (id != StackTrie::root) {
      if (node.total == 0) continue;
      node.depth = nodes[shape_[id].parent].depth + 1;
      node.site = position(shape_[id].frame, sites, tree.sites);
      if (busiest[id] != nullptr) node.place = position(busiest[id]->site, places, tree.places);
    }
    tree.nodes.push_back(node);
  }
  return tree;
}

}  // namespace wick::query
