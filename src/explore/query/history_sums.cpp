#include "query/history_sums.hpp"

#include <algorithm>

#include "profile/levels.hpp"
#include "query/sample_sums.hpp"

namespace wick::query {
namespace {

using history::ProfileEntry;

int64_t reading_of(const ProfileEntry& entry, Reading reading) {
  if (reading == Reading::Values) return entry.total;
  return weighted(reading == Reading::Weights ? 1 : entry.total, entry.duration);
}

Result<> add_samples(const history::Index& index, std::span<const ProfileEntry> entries,
                     const history::Part& part, const StackFilter* filter, SampleSums& adder) {
  const std::vector<uint8_t> is_kept =
      filter != nullptr ? filter->kept_stacks(part.names, part.stacks) : std::vector<uint8_t>();
  for (const ProfileEntry& entry : entries) {
    if (&entry == entries.data() || entry.series != (&entry - 1)->series)
      adder.use(part.names, index.series[entry.series].labels);
    const history::StoredProfile& profile = part.profiles[entry.position];
    std::span<const SampleTiming> rest = profile.timings;
    for (const history::StoredSample& sample : profile.samples) {
      const auto timings = std::exchange(rest, rest.subspan(sample.timings)).first(sample.timings);
      if (filter == nullptr || is_kept[sample.stack] != 0)
        TRY(adder.add(sample.context.labels, sample.value, timings, profile.spans, entry.start));
    }
    TRY(adder.end_window(entry.start));
  }
  return {};
}

}  // namespace

Result<history::ReadReport> sum_history(const history::Selection& selection,
                                        const Selector& selector, Duration step,
                                        const std::vector<std::string>& keys, Sums& sums) {
  const StackFilter* filter =
      selector.view && !selector.view->filter.keeps_all() ? &selector.view->filter : nullptr;
  const auto needs_part = [&](const history::Series& series) {
    return filter != nullptr || std::ranges::any_of(keys, [&](const std::string& key) {
             return series.sample_keys.contains(key);
           });
  };
  SampleSums adder(selector, step, keys, sums);
  std::vector<ProfileEntry> sorted;
  std::vector<Sums::Point> points;
  return history::read_parts(
      selection, needs_part,
      [&](const history::Index& index, std::span<const ProfileEntry> entries,
          const history::Part* part) -> Result<> {
        sorted.assign(entries.begin(), entries.end());
        std::ranges::stable_sort(sorted, {}, &ProfileEntry::series);
        for (const ProfileEntry& entry : sorted) {
          sums.window = std::max(sums.window, entry.duration);
          points.emplace_back((entry.start - selector.range.from) / step,
                              reading_of(entry, selector.reading));
          if (&entry != &sorted.back() && entry.series == (&entry + 1)->series) continue;
          const history::Series& series = index.series[entry.series];
          sums.measured = series.value_type;
          if (part == nullptr) TRY(sums.add(only_labels(series.labels, keys), points));
          points.clear();
        }
        return part != nullptr ? add_samples(index, sorted, *part, filter, adder) : Result<>();
      });
}

}  // namespace wick::query
