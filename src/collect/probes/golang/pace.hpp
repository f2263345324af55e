// When a repeated task is next due, so that it takes a bounded share of one CPU. One thread.
#pragma once

#include <algorithm>
#include <utility>

#include "base/time.hpp"

namespace wick::golang {

class Pace {
 public:
  SteadyTime due() const { return due_; }

  // Rests for `least`, or for `rest_ratio` times the cost. One slow run, which usually has filled
  // a cache, is forgiven.
  void rest(Duration cost, int64_t rest_ratio, Duration least) {
    const Duration usual = std::min(cost, std::exchange(last_cost_, cost));
    due_ = steady_now() + std::max(least, usual * rest_ratio);
  }

 private:
  SteadyTime due_;
  Duration last_cost_{};
};

}  // namespace wick::golang
