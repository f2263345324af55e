#include "query/diff_graph.hpp"

#include <algorithm>
#include <unordered_map>

#include "profile/builder.hpp"
#include "query/rounding.hpp"
#include "query/scale.hpp"

namespace wick::query {
namespace {

// A call that one side may have left out is shown only if the other has this many times as much.
constexpr double telling_factor = 20;

// The stacks of both sides, weighted so that each side counts the same.
Profile blend(const Profile& base, const Profile& next, Detail detail) {
  ProfileBuilder builder;
  for (const Profile* side : {&base, &next}) {
    const int64_t total = side->total();
    const std::vector<Sample> weighted = converted_samples(
        *side, [&](int64_t value) { return 1 + std::llround(1e12 * percent(value, total)); });
    if (side == &next || detail == Detail::Lines) {
      builder.add(*side, weighted);
      continue;
    }
    // Lines move between versions, so a node's place must come from one side.
    Profile unplaced = *side;
    for (Frame& frame : unplaced.frames)
      frame = {.name = frame.name, .kind = frame.kind, .is_unnamed = frame.is_unnamed};
    builder.add(unplaced, weighted);
  }
  return std::move(builder).finish();
}

struct Filled {
  std::vector<FlameNode> nodes;
  std::vector<int64_t> left_out;  // by node: of its callees, by a profile that was condensed

  double share(int64_t value) const { return percent(value, nodes[0].total); }
  int64_t narrowest() const {
    int64_t least = INT64_MAX;
    for (const FlameNode& node : nodes)
      least = node.total > 0 ? std::min(least, node.total) : least;
    return least;
  }
};

// Follows each stack down a tree that already has its shape.
class TreeFiller {
 public:
  TreeFiller(const FlameTree& tree, Detail detail) : tree_(tree), detail_(detail) {
    for (uint32_t site = 1; site < tree.sites.size(); ++site) site_ids_[tree.sites[site]] = site;
    std::vector<uint32_t> path;
    for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
      path.resize(tree.nodes[node].depth);
      if (!path.empty()) children_[edge(path.back(), tree.nodes[node].site)] = node;
      path.push_back(node);
    }
  }

  Filled fill(const Profile& profile) const {
    std::vector<uint32_t> sites;  // by frame; the root's where the tree lacks it
    for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
      const auto found = site_ids_.find(Site::of(profile.text(frame), detail_));
      sites.push_back(found == site_ids_.end() ? 0 : found->second);
    }
    std::vector<FlameNode> nodes = tree_.nodes;
    for (FlameNode& node : nodes) node.self = node.total = 0;
    std::vector<int64_t> left_out(nodes.size());
    for (const Sample& sample : profile.samples) {
      uint32_t node = 0;
      nodes[0].total += sample.value;
      for (const FrameId frame : profile.stack(sample)) {
        const auto child = children_.find(edge(node, sites[frame]));
        if (profile.frames[frame].name == 0) left_out[node] += sample.value;
        if (child == children_.end()) break;
        node = child->second;
        nodes[node].total += sample.value;
      }
      if (nodes[node].depth == sample.depth) nodes[node].self += sample.value;
    }
    return {std::move(nodes), std::move(left_out)};
  }

 private:
  static uint64_t edge(uint32_t parent, uint32_t site) { return uint64_t{parent} << 32 | site; }

  const FlameTree& tree_;
  Detail detail_;
  std::map<Site, uint32_t> site_ids_;
  std::unordered_map<uint64_t, uint32_t> children_;
};

}  // namespace

void add_graph(Diff& diff, const Profile& base, const Profile& next, const ReportOptions& options) {
  const FlameTree tree =
      flame_tree(blend(base, next, options.detail), options.detail, options.max_nodes);
  const TreeFiller filler(tree, options.detail);
  const std::array sides = {filler.fill(base), filler.fill(next)};
  const std::array narrowest = {sides[0].narrowest(), sides[1].narrowest()};
  const auto is_in_doubt = [&](size_t side, size_t node, size_t caller) {
    const Filled& other = sides[1 - side];
    const int64_t at_most = std::min(sides[side].left_out[caller], narrowest[side]);
    return sides[side].nodes[node].total == 0 &&
           other.share(other.nodes[node].total) < telling_factor * sides[side].share(at_most);
  };
  diff.pruned = tree.pruned;
  const Scale scale(diff, diff.changes.size());
  std::vector<size_t> path;
  for (size_t node = 0; node < tree.nodes.size(); ++node) {
    const uint32_t depth = tree.nodes[node].depth;
    if (depth > path.size()) continue;
    path.resize(depth);
    if (depth > 0 && (is_in_doubt(0, node, path.back()) || is_in_doubt(1, node, path.back()))) {
      diff.pruned = true;
      continue;
    }
    path.push_back(node);
    const FlameNode& before = sides[0].nodes[node];
    const FlameNode& after = sides[1].nodes[node];
    diff.nodes.push_back({before, after, scale.shift(before.total, after.total)});
  }
  diff.places = tree.places;
  diff.sites = tree.sites;
}

}  // namespace wick::query
