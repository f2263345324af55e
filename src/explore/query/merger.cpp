#include "query/merger.hpp"

#include <algorithm>

#include "formats/common.hpp"
#include "formats/too_much_data.hpp"
#include "query/programs.hpp"

namespace wick::query {

Result<> Merger::add(const Profile& profile) {
  TRY(add_heading(profile));
  builder_.add(profile);
  return {};
}

Result<> Merger::add_with_timings(const Profile& profile, WallTime start) {
  const int64_t offset_ms = (profile.start - start) / std::chrono::milliseconds(1);
  if (builder_.timings() > formats::max_timings || offset_ms < 0 || offset_ms > INT32_MAX)
    return add(profile);
  TRY(add_heading(profile));
  builder_.add_with_timings(profile, static_cast<uint32_t>(offset_ms));
  return {};
}

Result<> Merger::add_heading(const Profile& profile) {
  const TimeRange window{profile.start, profile.start + profile.duration};
  if (!sampled_) {
    sampled_ = window;
    shared_labels_ = profile.labels;
    measured_ = profile.value_type;
  }
  if (profile.value_type.unit != measured_.unit) {
    return fail(ErrorKind::Invalid, "cannot add {} to {}", profile.value_type.unit, measured_.unit);
  }
  const Profile& merged = builder_.profile();
  const auto overflows = [this](const Sample& sample) {
    return __builtin_add_overflow(total_, sample.value, &total_);
  };
  if (std::ranges::any_of(profile.samples, overflows) ||
      merged.samples.size() > formats::max_table_entries ||
      merged.stack_frames.size() > formats::max_total_frames) {
    return formats::too_much_data();
  }
  sampled_ = {std::min(sampled_->from, window.from), std::max(sampled_->to, window.to)};
  measured_.period = std::min(measured_.period, profile.value_type.period);
  measured_.counts_goroutines &= profile.value_type.counts_goroutines;
  weights_.add(profile.total(), profile.value_type.period);
  keep_shared_labels(shared_labels_, profile.labels);
  return {};
}

Selected Merger::finish(const TimeRange& range) && {
  Profile profile = std::move(builder_).finish();
  profile.labels = std::move(shared_labels_);
  profile.value_type = measured_;
  const int64_t weight = weights_.of_sum(measured_.type, total_);
  if (measured_.type != ProfileType::Cpu) profile.value_type.period = weight;
  profile.start = range.from;
  profile.duration = range.length();
  return {std::move(profile), {.sampled = sampled_, .sample_weight = weight}};
}

}  // namespace wick::query
