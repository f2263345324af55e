// Sums any number of stacks into what one view shows of them: exact tables, and the widest part of
// the graph. One thread. Holds a million rows in each table.
#pragma once

#include "pyroscope/call_tree.hpp"
#include "query/graph_sum.hpp"
#include "query/source.hpp"

namespace wick::query {

class Condenser {
 public:
  explicit Condenser(View view) : view_(std::move(view)) {}

  [[nodiscard]] Result<> add(Profile profile);

  // For a view by function, whose filter reads no files.
  [[nodiscard]] Result<> add(const pyroscope::CallTree& tree);

  // After the last tree: takes the lines that trees lack from some of the same samples.
  void estimate_lines(Profile some);

  bool empty() const { return total_ == 0; }

  // The caller says what the profile is of.
  Selected finish() &&;

 private:
  size_t kept_nodes() const;
  Result<> count(int64_t total, int64_t kept);

  View view_;
  TableSum rows_;
  TableSum lines_;
  TableSum callers_;
  GraphSum graph_;
  int64_t total_ = 0;
  int64_t kept_ = 0;
};

}  // namespace wick::query
