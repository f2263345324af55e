// Sums any number of stacks into what one view shows of them: exact tables, and the widest part of
// the graph. One thread. Holds two million functions and lines.
#pragma once

#include "query/graph_counter.hpp"
#include "query/graph_sketch.hpp"
#include "query/graph_sum.hpp"
#include "query/source.hpp"
#include "query/tree_frames.hpp"

namespace wick::query {

// Front-coded stacks with a value each.
struct WeightedStacks {
  const Names& names;  // the frames that `table` refers to
  const StackTable& table;
  std::span<const int64_t> values;  // their sum fits
  Labels labels = {};               // as Merger gives them
  bool needs_paths = false;         // as for FunctionIndex
};

class Condenser {
 public:
  // A view of more nodes needs every stack.
  static constexpr size_t most_nodes = 65'536;

  explicit Condenser(View view) : view_(std::move(view)), index_(view_.options.own) {}
  Condenser(const Condenser&) = delete;
  Condenser& operator=(const Condenser&) = delete;

  // Stacks that can be read only once. Each part's narrowest calls are left out before the parts
  // are added up, so a call in the graph may lack a little.
  [[nodiscard]] Result<> add(const Profile& profile);
  // For a view by function, whose filter reads no files.
  [[nodiscard]] Result<> add(const pyroscope::CallTree& tree, const TreeFrames& frames,
                             const Labels& labels);

  // After the last tree: takes the lines that trees lack from some of the same samples.
  void estimate_lines(const Profile& some);

  // Stacks that can be read twice. If the view has a graph, a preview of them all chooses its
  // calls, which are then counted exactly.
  bool needs_preview() const { return view_.options.max_nodes > 1; }
  [[nodiscard]] Result<> preview(const WeightedStacks& stacks);
  [[nodiscard]] Result<> add(const WeightedStacks& stacks);

  bool empty() const { return total_ == 0; }

  // The caller says what the profile is of.
  Selected finish() &&;

 private:
  class Part;

  size_t kept_nodes() const;
  Result<> tabulate(const WeightedStacks& stacks, Part& part, bool has_lines);

  View view_;
  FunctionIndex index_;
  SiteNumbers numbers_;
  std::vector<std::optional<uint8_t>> marks_;  // the filter's, by function
  TableSum rows_{numbers_};
  TableSum lines_{numbers_};
  TableSum callers_{numbers_};
  TableSum caller_lines_{numbers_};
  StackSample sample_;
  GraphSum graph_;
  GraphSketch sketch_{kept_nodes() / 2};
  std::optional<GraphCounter> counter_;
  int64_t previewed_ = 0;
  int64_t total_ = 0;
  int64_t kept_ = 0;
};

}  // namespace wick::query
