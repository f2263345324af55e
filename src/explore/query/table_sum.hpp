// The table of any number of stacks, without keeping them. One thread. It has a row for each site.
#pragma once

#include "profile/stack_table.hpp"
#include "query/site_numbers.hpp"

namespace wick::query {

// Front-coded stacks, with the site of each frame and the value of each stack.
struct SiteStacks {
  const StackTable& table;
  FrameSites& sites;
  Detail detail;
  std::span<const int64_t> values;  // none is negative, and their sum fits

  SiteId site(FrameId frame) const { return sites.of(frame, detail); }
};

class TableSum {
 public:
  explicit TableSum(SiteNumbers& numbers) : numbers_(numbers) {}

  void add(const SiteStacks& stacks);
  // For stacks of one frame each. Only those frames are given a number.
  void add_leaves(const SiteStacks& stacks);
  void add(const std::vector<TopRow>& rows);

  std::vector<TopRow> rows() const;

 private:
  struct Row {
    int64_t self = 0;
    int64_t total = 0;
    int64_t open_calls = 0;  // in the stack that is being added
  };

  SiteNumbers& numbers_;
  std::vector<Row> rows_;
};

}  // namespace wick::query
