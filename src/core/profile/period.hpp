// The time between two ticks of Wick's timers, which is also what a CPU sample weighs. Any thread.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace wick {

// A whole number of ticks a second would meet once-a-second work at the same point for ever, and
// so see it every time or never. This period is up to 0.22% longer, and slides through that work.
// Queries recognise it in what a server has stored, so it must not change.
inline int64_t drifting_period_ns(uint32_t rate) {
  // Both are far from simple fractions, so work every 5, 10, 15 or 60 s is not in step either.
  constexpr double drift = 0.00218;
  constexpr double most_ticks_dropped = 2 - std::numbers::phi;
  return std::llround(1e9 / (rate - std::min(rate * drift, most_ticks_dropped)));
}

}  // namespace wick
