#include "query/period.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "profile/period.hpp"

namespace wick::query {
namespace {

constexpr int64_t second_ns = 1'000'000'000;
constexpr uint32_t fastest_rate = 20'000;
constexpr uint32_t agent_rate = 19;
constexpr uint32_t common_rate = 100;  // of Go, /ingest and most of Pyroscope's SDKs
constexpr size_t few_stacks = 8;

// Other profilers, and Wick 0.1.0, weigh a sample as a whole fraction of a second.
std::optional<int64_t> period_dividing(int64_t divisor, uint32_t rate) {
  for (const int64_t period : {drifting_period_ns(rate), second_ns / rate}) {
    if (divisor % period == 0) return period;
  }
  return std::nullopt;
}

}  // namespace

// Every value is a count times the period, and the period is that of a whole rate.
Periods infer_periods(const Profile& profile) {
  int64_t divisor = 0;
  for (const Sample& sample : profile.samples) divisor = std::gcd(divisor, sample.value);
  // A few counts may well share a factor.
  if (profile.samples.size() < few_stacks) {
    for (const uint32_t rate : {agent_rate, common_rate}) {
      if (const auto period = period_dividing(divisor, rate)) return {*period, *period};
    }
  }
  for (uint32_t rate = 1; rate <= fastest_rate; ++rate) {
    if (const auto period = period_dividing(divisor, rate)) return {*period, *period};
  }
  // Rates are mixed.
  const int64_t usual = drifting_period_ns(agent_rate);
  const int64_t least = std::ranges::min(profile.samples, {}, &Sample::value).value;
  return {std::min(least, usual), usual};
}

}  // namespace wick::query
