// Sums profiles of one type into one. One thread. Stops at the limits that formats sets for a file.
#pragma once

#include <optional>

#include "profile/builder.hpp"
#include "profile/sample_weight.hpp"
#include "query/source.hpp"

namespace wick::query {

class Merger {
 public:
  [[nodiscard]] Result<> add(const Profile& profile);
  // As add, and keeps its timings, counted from `start`, until there are 4 million.
  [[nodiscard]] Result<> add_with_timings(const Profile& profile, WallTime start);
  bool empty() const { return total_ == 0; }
  size_t stacks() const { return builder_.profile().samples.size(); }
  size_t frames() const { return builder_.profile().stack_frames.size(); }

  // Where rates of CPU samples differ the period is the shortest, so that no stack counts as
  // nothing.
  Selected finish(const TimeRange& range) &&;

 private:
  Result<> add_heading(const Profile& profile);

  ProfileBuilder builder_;
  Labels shared_labels_;
  ValueType measured_;
  std::optional<TimeRange> sampled_;
  SampleWeights weights_;
  int64_t total_ = 0;
};

}  // namespace wick::query
