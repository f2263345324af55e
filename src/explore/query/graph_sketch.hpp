// Finds the calls that are likely to be the widest in a graph, from a sample of its stacks. One
// thread. It holds at most eight times as many nodes as are wanted.
#pragma once

#include "profile/stack_trie.hpp"
#include "query/table_sum.hpp"

namespace wick::query {

class GraphSketch {
 public:
  explicit GraphSketch(size_t wanted_nodes) : wanted_nodes_(wanted_nodes) {}

  void add(const SiteStacks& stacks);

  // A tree of sites, in preorder with the widest child first.
  StackTrie finish() &&;

 private:
  void keep_widest(size_t count);

  size_t wanted_nodes_;
  StackTrie trie_;
  std::vector<int64_t> ends_;  // by node: the weight that goes no deeper
  int64_t seen_ = 0;
  int64_t unsampled_ = 0;
};

}  // namespace wick::query
