// Keeps the label sets used within an hour under a limit, by giving the newest and least important
// fewer labels. No sample is dropped. One thread; holds a hash of each series.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "base/time.hpp"
#include "profile/profile.hpp"

namespace wick::discovery {

class SeriesLimit {
 public:
  // `common` are the labels that every series has.
  SeriesLimit(size_t limit, Labels common) : limit_(limit), common_(std::move(common)) {}

  // Call once for each window, and then place() for its series, from the busiest.
  void begin_window(SteadyTime now);

  // The labels to report it under. `is_running` says whether any of its processes still is, and is
  // asked only about a new series.
  Labels place(const Labels& labels, Duration cpu, const std::function<bool()>& is_running);

 private:
  struct Use {
    SteadyTime last;
    bool is_brief = false;
  };

  bool admit(const Labels& labels, size_t room, bool is_brief = false);

  size_t limit_;
  Labels common_;
  SteadyTime now_;
  SteadyTime next_warning_;
  std::unordered_map<uint64_t, Use> used_;  // by a hash of the labels
  size_t brief_ = 0;
};

}  // namespace wick::discovery
