// Finds the calls that are likely to be the widest in a graph. It takes every stack until it holds
// 24 times as many nodes as will be shown, and from then on a sample of them. One thread.
#pragma once

#include "profile/stack_trie.hpp"
#include "query/table_sum.hpp"

namespace wick::query {

class GraphSketch {
 public:
  explicit GraphSketch(size_t shown_nodes) : shown_nodes_(shown_nodes) {}

  void add(const SiteStacks& stacks);

  // A tree of sites, in preorder with the widest child first. It has up to four times as many nodes
  // as will be shown.
  StackTrie finish() &&;

 private:
  std::vector<int64_t> totals() const;
  void keep_widest(size_t count);
  void fit_stride(std::vector<int64_t> totals);

  size_t shown_nodes_;
  double stride_share_ = 0;  // of all that has been seen
  StackTrie trie_;
  std::vector<int64_t> ends_;  // by node: the weight that goes no deeper
  int64_t seen_ = 0;
  int64_t unsampled_ = 0;
};

}  // namespace wick::query
