// Keeps the label sets used within an hour under a limit, by giving the newest and least important
// fewer labels. No sample is dropped. One thread; holds a hash of each series.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "base/time.hpp"
#include "wick/profile.hpp"

namespace wick::discovery {

class SeriesLimit {
 public:
  // `common` are the labels that every series has.
  SeriesLimit(size_t limit, Labels common) : limit_(limit), common_(std::move(common)) {}

  // Call once for each window, and then place() for its series, from the busiest.
  void begin_window(SteadyTime now);

  // The labels to report it under.
  Labels place(const Labels& labels, Duration cpu);

 private:
  bool admit(const Labels& labels, size_t room);

  size_t limit_;
  Labels common_;
  SteadyTime now_;
  SteadyTime next_warning_;
  std::unordered_map<uint64_t, SteadyTime> last_used_;  // by a hash of the labels
};

}  // namespace wick::discovery
