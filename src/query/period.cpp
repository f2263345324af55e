#include "query/period.hpp"

#include <algorithm>
#include <numeric>

namespace wick::query {
namespace {

constexpr int64_t second_ns = 1'000'000'000;
constexpr int64_t fastest_rate = 20'000;
constexpr int64_t agent_period = second_ns / 19;
constexpr int64_t common_period = second_ns / 100;  // of Go, /ingest and most of Pyroscope's SDKs
constexpr size_t few_stacks = 8;

}  // namespace

// Every value is a count times the period, and the period is a second divided by a whole rate.
Periods infer_periods(const Profile& profile) {
  int64_t divisor = 0;
  for (const Sample& sample : profile.samples) divisor = std::gcd(divisor, sample.value);
  // A few counts may well share a factor.
  if (profile.samples.size() < few_stacks) {
    for (const int64_t usual : {agent_period, common_period}) {
      if (divisor % usual == 0) return {usual, usual};
    }
  }
  for (int64_t rate = 1; rate <= fastest_rate; ++rate) {
    if (const int64_t period = second_ns / rate; divisor % period == 0) return {period, period};
  }
  // Rates are mixed.
  const int64_t least = std::ranges::min(profile.samples, {}, &Sample::value).value;
  return {std::min(least, agent_period), agent_period};
}

}  // namespace wick::query
