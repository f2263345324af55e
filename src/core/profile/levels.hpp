// What history and Pyroscope must agree on to average a level over time. Any thread.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace wick {

// The shortest --interval. A finer unit would overflow sooner: this one holds a TiB for a week.
inline constexpr std::chrono::milliseconds weight_unit{100};

// How much a snapshot counts in an average: the length of its window.
constexpr int64_t snapshot_weight(std::chrono::nanoseconds window) {
  return std::max<int64_t>(window / (weight_unit / 2) + 1, 2) / 2;
}

// Saturates, and a query then refuses the sum.
constexpr int64_t weighted(int64_t level, std::chrono::nanoseconds window) {
  int64_t product = 0;
  return __builtin_mul_overflow(level, snapshot_weight(window), &product) ? INT64_MAX : product;
}

}  // namespace wick
