#include "profile/sample_filter.hpp"

#include <algorithm>

namespace wick {

std::set<std::string> sample_keys_of(const Profile& profile) {
  std::set<StringId> used;
  for (const LabelSet& labels : profile.label_sets) {
    for (const SampleLabel& label : labels) used.insert(label.key);
  }
  std::set<std::string> keys;
  for (const StringId key : used) keys.insert(profile.strings[key]);
  if (!profile.spans.empty()) {
    for (const std::string_view key : id_labels) keys.emplace(key);
  }
  return keys;
}

// A short wait that stands for many has a value longer than itself.
Extent Extent::of(const SampleTiming& timing, WallTime start) {
  using std::chrono::milliseconds;
  const WallTime end = start + milliseconds(timing.millisecond);
  return {end - std::clamp<Duration>(Duration(timing.value), {}, milliseconds(timing.waited_ms)),
          end};
}

int64_t Extent::share(int64_t value, const Extent& range) const {
  if (to - from < std::chrono::milliseconds(2))
    return to >= range.from && to < range.to ? value : 0;
  // As a difference of two, so that the shares of neighbouring ranges add up.
  const auto before = [&](WallTime time) {
    const Duration passed = std::clamp(time, from, to) - from;
    return static_cast<int64_t>(static_cast<long double>(value) * passed.count() /
                                (to - from).count());
  };
  return before(range.to) - before(range.from);
}

SampleFilter::SampleFilter(const Labels& wanted, std::vector<Extent> times)
    : times_(std::move(times)) {
  for (const auto& [key, value] : wanted) {
    if (!is_id_label(key)) {
      labels_.emplace(key, value);
      continue;
    }
    WantedId& id = ids_.emplace_back(WantedId{key});
    id.is_valid = value.empty() || (key == trace_id_label ? parse_id(value, id.ids.trace)
                                                          : parse_id(value, id.ids.span));
  }
}

bool SampleFilter::may_keep(const Labels& own, const std::set<std::string>& keys) const {
  const auto may_have = [&](const auto& label) {
    const auto found = own.find(label.first);
    return found != own.end() ? found->second == label.second
                              : label.second.empty() || keys.contains(label.first);
  };
  return std::ranges::all_of(labels_, may_have) &&
         (has_ids({}) || keys.contains(std::string(span_id_label)));
}

bool SampleFilter::may_drop(const Labels& own, const std::set<std::string>& keys) const {
  return reads_timings() || std::ranges::any_of(labels_, [&](const auto& label) {
           return !own.contains(label.first) && keys.contains(label.first);
         });
}

bool SampleFilter::has_ids(const SpanIds& ids) const {
  return std::ranges::all_of(ids_, [&](const WantedId& id) {
    if (id.key == trace_id_label) return id.is_valid && ids.trace == id.ids.trace;
    return id.is_valid && ((id.key != root_span_id_label && ids.span == id.ids.span) ||
                           (id.key != span_id_label && ids.root == id.ids.span));
  });
}

int64_t SampleFilter::keep(int64_t value, std::span<const SampleTiming> timings,
                           std::span<const SpanIds> spans, WallTime start,
                           std::vector<SampleTiming>& kept) const {
  int64_t sum = 0;
  for (SampleTiming timing : timings) {
    value -= timing.value;
    if (!ids_.empty() && !has_ids(timing.span != 0 ? spans[timing.span - 1] : SpanIds())) continue;
    if (!times_.empty()) {
      const Extent extent = Extent::of(timing, start);
      const int64_t whole = std::exchange(timing.value, 0);
      for (const Extent& time : times_) timing.value += extent.share(whole, time);
      if (timing.value == 0) continue;
    }
    sum += timing.value;
    kept.push_back(timing);
  }
  // What has no moment of its own counts where its window starts.
  const auto holds_start = [&](const Extent& time) {
    return start >= time.from && start < time.to;
  };
  const bool keeps_rest =
      value > 0 && has_ids({}) && (times_.empty() || std::ranges::any_of(times_, holds_start));
  return sum + (keeps_rest ? value : 0);
}

void SampleFilter::apply(Profile& profile) const {
  if (keeps_all()) return;
  const std::vector<uint8_t> is_kept = kept_sets(profile, profile.labels);
  std::vector<SampleTiming> timings;
  for (Sample& sample : profile.samples) {
    const auto first = static_cast<uint32_t>(timings.size());
    sample.value =
        is_kept[sample.context.labels] == 0
            ? 0
            : keep(sample.value, profile.timings(sample), profile.spans, profile.start, timings);
    sample.first_timing = first;
    sample.timings = static_cast<uint32_t>(timings.size()) - first;
  }
  profile.sample_timings = std::move(timings);
  std::erase_if(profile.samples, [](const Sample& sample) { return sample.value == 0; });
}

}  // namespace wick
