// Counts stacks exactly along a tree whose shape is already chosen. One thread. It holds a total
// for each line through which each node is reached.
#pragma once

#include <tsl/robin_map.h>

#include "base/hash.hpp"
#include "profile/stack_trie.hpp"
#include "query/table_sum.hpp"

namespace wick::query {

class GraphCounter {
 public:
  // `shape` is a tree of sites, in preorder.
  explicit GraphCounter(StackTrie shape);

  void add(const SiteStacks& stacks);

  // The nodes that have any value.
  FlameTree finish(const SiteNumbers& numbers) const;

 private:
  struct Line {
    StackTrie::NodeId node = 0;
    SiteId site = no_site;
    int64_t total = 0;
  };

  uint32_t line_of(StackTrie::NodeId node, SiteId site);

  StackTrie shape_;
  std::vector<int64_t> self_;
  std::vector<Line> lines_;  // each node's first line is at the node's own number
  tsl::robin_map<uint64_t, uint32_t, BytesHash> later_lines_;
};

}  // namespace wick::query
