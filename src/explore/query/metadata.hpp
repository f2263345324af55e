// What an answer is of, and how to read its values. Any thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.hpp"
#include "query/plan.hpp"
#include "query/time_range.hpp"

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
  std::optional<TimeRange> sampled;  // from the first window to the last, where that is known
  int64_t total = 0;
  int64_t unfiltered_total = 0;  // before stacks were focused on or hidden
  int64_t sample_weight = 0;     // what one independent sample adds; 0 where that is not known
  std::optional<Plan> plan;
  std::optional<Peak> peak;
  std::vector<std::string> warnings;
  std::optional<TimeRange> left_out;  // a part of the range
  int64_t scale = 1;                  // values are in this many parts of the unit
  double instances = 1;               // of a level: how many it is the sum of, on average
  Duration ran{};                     // the time that load_time.hpp gives, if it applies
  bool is_exact = false;              // its range is to the millisecond

  std::string time_text(WallTime time) const {
    return is_exact ? format_utc_ms(time) : format_utc(time);
  }

  // How many equal and independent samples would be as noisy as the total.
  std::optional<int64_t> samples() const;

  // Of the range, or its peak. 0 where it is not known.
  Duration length() const;
  // What the total is divided by for its load.
  Duration load_time() const { return ran > Duration::zero() ? ran : length(); }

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

}  // namespace wick::query
