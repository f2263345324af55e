#include "query/scale.hpp"

#include <algorithm>

namespace wick::query {
namespace {

// The chance that noise alone makes any function of a comparison stand out.
constexpr double false_alarm_rate = 0.01;

}  // namespace

Scale::Scale(const Diff& diff, size_t functions)
    : diff_(diff),
      sigmas_(std::sqrt(
          2 * std::log(static_cast<double>(std::max<size_t>(functions, 1)) / false_alarm_rate))),
      base_whole_(static_cast<double>(diff.base.metadata.total)),
      next_whole_(static_cast<double>(diff.next.metadata.total)) {
  if (diff.by == Measure::Amount) {
    // What the base would have used in the instance time of the new side.
    next_whole_ = base_whole_ * diff.base.unit_load / diff.next.unit_load;
  }
}

Shift Scale::shift(int64_t base, int64_t next) const {
  const double before = static_cast<double>(base) / base_whole_;
  const double after = static_cast<double>(next) / next_whole_;
  Shift result{base, next, 100 * (after - before)};
  const int64_t base_period = diff_.base.metadata.sample_weight;
  const int64_t next_period = diff_.next.metadata.sample_weight;
  if (base_period == 0 || next_period == 0) return result;
  const double base_count = base_whole_ / static_cast<double>(base_period);
  const double next_count = next_whole_ / static_cast<double>(next_period);
  const double pooled = (before * base_count + after * next_count) / (base_count + next_count);
  // A share is binomial, and cores are Poisson.
  const double spread = diff_.by == Measure::Share ? pooled * (1 - pooled) : pooled;
  const double deviation = std::sqrt(std::max(spread, 0.0) * (1 / base_count + 1 / next_count));
  // One sample either way is always noise, which matters where there are few.
  result.noise = 100 * (sigmas_ * deviation + 0.5 / base_count + 0.5 / next_count);
  return result;
}

}  // namespace wick::query
