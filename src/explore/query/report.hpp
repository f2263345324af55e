// The answer to `get`, before it is drawn as text or JSON. Any thread.
#pragma once

#include <optional>
#include <string>

#include "query/locations.hpp"
#include "query/request.hpp"
#include "query/tracks.hpp"

namespace wick::query {

// The busiest parts of a range.
struct Peak {
  double percent = 0;
  Duration step{};
  std::vector<TimeRange> intervals;  // in order; adjacent ones are joined
  Duration length{};
};

struct Metadata {
  std::string service;  // empty: several, or not known
  std::string source;   // a ProfileSource's kind; empty for a profile just recorded
  ValueType measured;
  std::optional<TimeRange> range;
  std::optional<TimeRange> sampled;
  int64_t total = 0;
  int64_t unfiltered_total = 0;  // before stacks were focused on or hidden
  int64_t sample_weight = 0;     // the most that one sample adds; 0 where that is not known
  std::optional<Plan> plan;
  std::optional<Peak> peak;
  std::vector<std::string> warnings;
  std::optional<TimeRange> left_out;  // a part of the range
  int64_t scale = 1;                  // values are in this many parts of the unit
  double instances = 1;               // of a level: how many it is the sum of, on average

  std::optional<int64_t> samples() const;

  // What the values were collected over: the range, or its peak. 0 where it is not known.
  Duration length() const;

  double in_units(int64_t value) const {
    return static_cast<double>(value) / static_cast<double>(scale);
  }

  // A value as a figure that does not grow with the range: cores, threads that wait, bytes a
  // second, or a level itself. Absent where that needs a length and there is none.
  std::optional<double> load(int64_t value, Duration over) const;
  std::string load_unit() const;

  // The load, where that is time on a CPU.
  std::optional<double> cores(int64_t value, Duration over) const;
};

inline double percent(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

Metadata describe_profile(const Profile& profile);
Metadata describe_sums(const ProfileSource& source, const Selector& selector, const Sums& sums);
Metadata describe_levels(const ProfileSource& source, const Selector& selector,
                         const Tracks& tracks);

// For files, whose values are whole. Along the sorted stacks each takes what rounding has left
// over, so that no caller's total is off by more than one.
Profile in_whole_units(Profile profile, int64_t scale);

struct Fetched {
  Profile profile;
  Metadata metadata;
  std::optional<Tables> tables;  // as in Selected
};

// Selects, and applies the request's peak and filters. What is left is never empty: that is a
// NoData error.
[[nodiscard]] Result<Fetched> fetch(const ProfileSource& source, const Selector& selector,
                                    const Request& request);

struct Report {
  Metadata metadata;
  std::vector<TopRow> top;
  FlameTree flame;
  std::optional<HotLines> lines;
  std::vector<TopRow> callers;  // as `top`, of by_caller
};

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options,
                   const std::optional<Tables>& known = {});

}  // namespace wick::query
