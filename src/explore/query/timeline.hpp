// Samples over time: the timeline, deploys, the busiest intervals and how long instances ran.
// Any thread. Each selector has been admitted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/deploys.hpp"
#include "query/report.hpp"

namespace wick::query {

inline constexpr int64_t max_timeline_steps = 2000;
inline constexpr size_t max_timeline_series = 100;

struct TimelinePoint {
  WallTime start;
  int64_t value = 0;  // the step's sum, or its average level
  Duration length{};  // what the value is spread over
};

struct TimelineSeries {
  std::string name;      // the label's value; empty for samples without it
  bool is_rest = false;  // the sum of all series past the limit
  int64_t total = 0;
  std::vector<TimelinePoint> points;  // only the steps with samples
};

struct Timeline {
  Metadata metadata;
  std::string group_by;
  Duration step{};
  std::vector<TimelineSeries> series;  // the largest first
  std::vector<Deploy> deploys;
};

// The step is made a whole number of the agent's windows, so that cores do not depend on it.
[[nodiscard]] Result<Timeline> make_timeline(const ProfileSource& source, const Selector& selector,
                                             std::optional<Duration> step,
                                             const std::string& group_by);

// Of the intervals that have samples, and at least one.
[[nodiscard]] Result<Peak> find_peak(const ProfileSource& source, const Selector& selector,
                                     std::optional<Duration> step, double percent);

struct Presence {
  size_t instances = 0;
  Duration time{};  // summed over them, each without the long gaps between its windows
};

[[nodiscard]] Result<Presence> find_presence(const ProfileSource& source, const Selector& selector);

}  // namespace wick::query
