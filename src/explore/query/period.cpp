#include "query/period.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "formats/common.hpp"
#include "profile/period.hpp"

namespace wick::query {
namespace {

constexpr int64_t second_ns = 1'000'000'000;
constexpr uint32_t fastest_rate = 20'000;
constexpr uint32_t agent_rate = 19;
constexpr uint32_t recording_rate = 99;
constexpr uint32_t common_rate = 100;  // of Go, /ingest and most of Pyroscope's SDKs
constexpr size_t few_stacks = 8;
constexpr int64_t shortest_real_period = 1000;
constexpr int64_t usual_heap_interval = 512 << 10;  // of Go, and of async-profiler
// Threads are mostly where they were a moment ago. Sampled memory stays so for as long as it lives.
constexpr Duration between_independent_counts = std::chrono::minutes(1);

// Other profilers, and Wick 0.1.0, weigh a sample as a whole fraction of a second.
std::optional<int64_t> period_dividing(int64_t divisor, uint32_t rate) {
  for (const int64_t period : {drifting_period_ns(rate), second_ns / rate}) {
    if (divisor % period == 0) return period;
  }
  return std::nullopt;
}

int64_t weight_of_other_type(const Selected& selected) {
  const Metadata& metadata = selected.metadata;
  const ValueType& measured = selected.profile.value_type;
  const int64_t stated = stated_period(measured);
  const bool is_of_heap =
      measured.type == ProfileType::Alloc || measured.type == ProfileType::InUse;
  // An SDK's pushes, or older ones of Wick's. A file's values may be anything.
  if (is_of_heap && stated == 0 && metadata.source != "file") return usual_heap_interval;
  if (measured.type != ProfileType::Threads) return stated;
  const int64_t counts =
      metadata.sampled ? metadata.sampled->length() / between_independent_counts : 1;
  const int64_t each = std::clamp<int64_t>(stated, 1, INT32_MAX) * metadata.scale;
  return std::max<int64_t>(each / std::max<int64_t>(counts, 1), 1);
}

}  // namespace

int64_t stated_period(const ValueType& measured) {
  if (measured.unit != "nanoseconds") return measured.period;
  return measured.period < shortest_real_period || measured.period == second_ns ? 0
                                                                                : measured.period;
}

int64_t settle_weight(Selected& selected) {
  ValueType& measured = selected.profile.value_type;
  if (measured.unit == formats::samples_unit) return 1;
  if (measured.type != ProfileType::Cpu) return weight_of_other_type(selected);
  if (measured.unit != "nanoseconds") return 0;
  const int64_t least = std::ranges::min(selected.profile.samples, {}, &Sample::value).value;
  if (const int64_t known = selected.metadata.sample_weight; known > 0) {
    if (measured.period == 0) measured.period = known;
    // Rates are mixed.
    if (least < measured.period / 2) measured.period = least;
    return known;
  }
  if (stated_period(measured) > 0 && measured.period / 2 <= least) return measured.period;
  const Periods periods = infer_periods(selected.profile);
  measured.period = periods.shortest;
  return periods.longest;
}

// Every value is a count times the period, and the period is that of a whole rate.
Periods infer_periods(const Profile& profile) {
  int64_t divisor = 0;
  for (const Sample& sample : profile.samples) divisor = std::gcd(divisor, sample.value);
  // A few counts may well share a factor.
  if (profile.samples.size() < few_stacks) {
    for (const uint32_t rate : {agent_rate, recording_rate, common_rate}) {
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
