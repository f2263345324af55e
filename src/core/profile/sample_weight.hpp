// What one sample weighs where samples differ, so that a total divided by it is the number of equal
// samples that would be as noisy. That is sum(w²) / sum(w). Plain data.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "profile/types.hpp"

namespace wick {

// A longer wait or a larger allocation is always sampled, and is rarely there by chance. At its
// full weight, one sleeping thread or one buffer would hide every other change in its profile.
inline constexpr int64_t heaviest_wait_ns = 1'000'000'000;
inline constexpr int64_t heaviest_allocation_bytes = 1 << 20;

// `interval` is the mean distance between samples, in bytes.
constexpr int64_t allocation_weight(int64_t bytes, int64_t interval) {
  return std::max(std::min(bytes, heaviest_allocation_bytes), interval);
}

class SampleWeights {
 public:
  // `value` came in samples of that weight, where 0 is none or unknown.
  void add(int64_t value, int64_t weight) {
    if (weight <= 0) return;
    values_ += static_cast<double>(value);
    squares_ += static_cast<double>(value) * static_cast<double>(weight);
    heaviest_ = std::max(heaviest_, weight);
  }
  void add(const SampleWeights& other) {
    values_ += other.values_;
    squares_ += other.squares_;
    heaviest_ = std::max(heaviest_, other.heaviest_);
  }

  // These give 0 if nothing was added.
  int64_t typical() const {
    return values_ > 0 ? std::llround(std::min(squares_ / values_, 0x1p61)) : 0;
  }
  // A power of two. Whatever stores a weight keeps a series or a stack apart for each one.
  int64_t rounded() const {
    const auto least = static_cast<uint64_t>(typical() - typical() / 8);
    return least == 0 ? 0 : static_cast<int64_t>(std::bit_ceil(least));
  }
  // For a sum of profiles, of which most must be known. CPU time is counted by its longest period.
  int64_t of_sum(const TypeName& type, int64_t total) const {
    if (2 * values_ < static_cast<double>(total)) return 0;
    return type == ProfileType::Cpu ? heaviest_ : typical();
  }

 private:
  double values_ = 0;
  double squares_ = 0;
  int64_t heaviest_ = 0;
};

}  // namespace wick
