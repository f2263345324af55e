// When some samples have windows, worked out from sums, which is all that Pyroscope offers. History
// goes the same way, so the two agree. One thread. Within the limits of Sums.
#pragma once

#include <functional>

#include "query/stretches.hpp"

namespace wick::query {

inline constexpr Duration default_window = std::chrono::seconds(15);
// A longer gap between two windows is more likely idleness than a window's length.
inline constexpr Duration longest_measured_window = std::chrono::minutes(1);

// How long the windows are, given the seconds in which they start.
Duration measure_window(const std::map<Labels, Sums::Points>& by_host);

// Windows that follow each other, joined. They lie on a grid from the range's start, so that hosts
// whose windows are out of step cover the same time.
struct Runs {
  std::vector<Stretch> stretches;  // in order
  Duration window{};               // or the step, while they are coarse
  bool is_coarse = false;
  std::set<Labels> hosts;

  TimeRange span() const { return {stretches.front().from, stretches.back().to}; }
};

class RunFinder {
 public:
  // Gives sums that are grouped by the finder's keys and by host, at least.
  using Read = std::function<Result<Sums>(const Selector&, Duration step)>;

  // Reads a short range by the second, and a long one in coarse steps.
  [[nodiscard]] static Result<RunFinder> start(Selector selector, std::vector<std::string> keys,
                                               Read read);

  // Of the same sums, for other keys that they are grouped by. It keeps no copy of them.
  RunFinder regrouped(std::vector<std::string> keys) const;

  const Sums& sums() const { return sums_; }

  // Of the samples in any of the groups, each of which has the finder's keys or fewer.
  Runs runs(const std::set<Labels>& groups) const;

  // The same, with the steps in which runs begin and end read again by the second.
  [[nodiscard]] Result<Runs> exact_runs(const std::set<Labels>& groups);

 private:
  using ByHost = std::map<Labels, Sums::Points>;
  using ByGroup = std::map<Labels, ByHost>;

  ByGroup arrange(const Sums& sums, int64_t first_step) const;
  Result<ByGroup> read_step(int64_t step, const Labels& only);
  Runs join(const ByHost& points, Duration step) const;

  Selector selector_;
  std::vector<std::string> keys_;
  Read read_;
  Duration step_{};
  Sums sums_;
  ByGroup points_;
  std::map<int64_t, std::optional<ByGroup>> seconds_;  // by step, from its second reading on
};

}  // namespace wick::query
