// The graph of several profiles together, without their stacks. One thread. Past half a million
// nodes it lets the narrowest half go, and their values count as left out of their callers.
#pragma once

#include "profile/builder.hpp"
#include "profile/position_index.hpp"
#include "query/table_sum.hpp"

namespace wick::query {

// Marks the `count` largest totals that are above zero. Of equal ones it takes the first, so in a
// tree a node that is marked has its parent marked.
std::vector<bool> choose_widest(const std::vector<int64_t>& totals, size_t count);

// The `max_nodes` widest nodes, with no places and with children in any order.
FlameTree widest_calls(const SiteStacks& stacks, const SiteNumbers& numbers, size_t max_nodes);

class GraphSum {
 public:
  void add(const FlameTree& tree);

  // Gives known nodes their lines, and changes no value.
  void add_places(const FlameTree& tree);

  // The most that a node can lack, because some of the trees had left it out.
  int64_t error_bound() const { return trees_ > 1 ? error_bound_ : 0; }

  // Stacks that flame_tree turns into the widest `max_nodes` nodes.
  Profile finish(size_t max_nodes) &&;

 private:
  struct Node {
    uint32_t parent = 0;  // an earlier one
    FrameId site = 0;
    FrameId frame = 0;         // the site with its busiest line, if that is known
    int64_t frame_weight = 0;  // the total of the tree's node that gave `frame`
    int64_t self = 0;
    int64_t total = 0;
  };

  void merge(const FlameTree& tree, bool with_values);
  FrameId frame_for(const Site& site, const Site& place);
  uint32_t child(uint32_t parent, FrameId site);
  // Returns the most that a node which went can have had.
  int64_t keep_widest(size_t count);

  ProfileBuilder builder_;
  std::vector<FrameKind> kinds_;  // by frame, and apart from it, so that a site is one frame
  std::vector<Node> nodes_ = {{}};
  PositionIndex index_;
  size_t trees_ = 0;
  int64_t error_bound_ = 0;
};

}  // namespace wick::query
