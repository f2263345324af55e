#include "query/sample_sums.hpp"

#include <algorithm>

namespace wick::query {

SampleSums::SampleSums(const Selector& selector, Duration step,
                       const std::vector<std::string>& keys, Sums& sums)
    : selector_(selector), step_(step), keys_(keys), sums_(sums) {
  std::ranges::copy_if(keys, std::back_inserter(id_keys_), is_id_label);
}

int64_t SampleSums::step_of(WallTime time) const {
  const TimeRange& range = selector_.range;
  return std::clamp(time - range.from, {}, std::max(range.length() - Duration(1), {})) / step_;
}

Result<> SampleSums::add(LabelSetId labels, int64_t value, std::span<const SampleTiming> timings,
                         std::span<const SpanIds> spans, WallTime start) {
  for (const SampleTiming& timing :
       timings.first(selector_.is_exact || !id_keys_.empty() ? timings.size() : 0)) {
    Labels group = groups_[group_of_[labels]];
    for (const std::string& key : id_keys_) {
      std::string id = timing.span != 0 ? spans[timing.span - 1].label(key) : "";
      if (!id.empty()) group[key] = std::move(id);
    }
    const WallTime time =
        start + std::chrono::milliseconds(selector_.is_exact ? timing.millisecond : 0);
    TRY(sums_.add(group, step_of(time), timing.value));
    value -= timing.value;
  }
  totals_[group_of_[labels]] += value;
  return {};
}

Result<> SampleSums::end_window(WallTime start) {
  for (size_t group = 0; group < groups_.size(); ++group) {
    if (totals_[group] > 0) TRY(sums_.add(groups_[group], step_of(start), totals_[group]));
    totals_[group] = 0;
  }
  return {};
}

}  // namespace wick::query
