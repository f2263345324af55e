#include "query/history_stacks.hpp"

#include "profile/levels.hpp"
#include "query/condenser.hpp"
#include "query/heading.hpp"
#include "query/merger.hpp"
#include "query/programs.hpp"

namespace wick::query {
namespace {

// Either takes about a tenth of a second to merge.
constexpr int64_t max_merged_samples = 30'000;
constexpr size_t max_merged_frames = 3'000'000;

// Whether the index alone shows it. Only for CPU time is a total a guide to the stacks.
bool has_many_samples(const history::Selection& selection) {
  int64_t samples = 0;
  std::ignore =
      history::read_index(selection, [&](const history::Series& series, auto entries) -> Result<> {
        const int64_t period =
            series.value_type.type == ProfileType::Cpu ? series.value_type.period : 0;
        for (const history::ProfileEntry& entry : entries) {
          samples += period > 0 ? std::min(entry.total / period, max_merged_samples) : 1;
        }
        if (samples > max_merged_samples) return Failure(Error());
        return {};
      });
  return samples > max_merged_samples;
}

// Nothing if there are over `max_frames`.
Result<std::optional<HistoryStacks>> merge_whole(const history::Selection& selection,
                                                 const Selector& selector, size_t max_frames) {
  Merger merger;
  size_t frames = 0;
  const auto weight = [&](const history::ProfileEntry& entry) {
    return selector.reading == Reading::Weighted ? snapshot_weight(entry.duration) : 1;
  };
  auto report = history::read_merged(selection, weight, [&](const Profile& profile) -> Result<> {
    frames += profile.stack_frames.size();
    if (frames > max_frames) return Failure(Error());
    return merger.add(profile);
  });
  if (frames > max_frames) return std::nullopt;
  HistoryStacks stacks{TRY(std::move(report))};
  if (!merger.empty()) stacks.selected = std::move(merger).finish(selector.range);
  return stacks;
}

// Its range is that of its own samples.
Result<HistoryStacks> read_request(const history::Selection& selection, const Selector& selector) {
  Merger merger;
  TimeRange lasted{WallTime::max(), WallTime::min()};
  HistoryStacks stacks{TRY(history::read_profiles(selection, [&](const Profile& profile) {
    for (const SampleTiming& timing : profile.sample_timings) {
      const Extent extent = Extent::of(timing, profile.start);
      const Duration before(timing.waited_ms == 0 ? timing.value : 0);
      lasted = {std::min(lasted.from, extent.from - before),
                std::max(lasted.to, extent.to + std::chrono::milliseconds(1))};
    }
    return merger.add(profile);
  }))};
  if (merger.empty()) return stacks;
  stacks.selected = std::move(merger).finish(selector.is_exact ? selector.range : lasted);
  stacks.selected->metadata.is_exact = true;
  return stacks;
}

WeightedStacks stacks_of(const history::PartSum& sum) {
  WeightedStacks stacks{sum.names, sum.stacks, sum.values};
  for (const Profile& heading : sum.headings) {
    if (&heading == &sum.headings.front()) stacks.labels = heading.labels;
    keep_shared_labels(stacks.labels, heading.labels);
  }
  return stacks;
}

Result<HistoryStacks> condense(const history::Selection& selection, const Selector& selector) {
  Condenser condenser(*selector.view);
  if (condenser.needs_preview()) {
    TRY(history::read_sums(
        selection, [&](const history::PartSum& sum) { return condenser.preview(stacks_of(sum)); }));
  }
  Merger headings;
  HistoryStacks stacks{
      TRY(history::read_sums(selection, [&](const history::PartSum& sum) -> Result<> {
        for (const Profile& heading : sum.headings) TRY(headings.add(heading));
        return condenser.add(stacks_of(sum));
      }))};
  if (condenser.empty()) return stacks;

  Selected& selected = stacks.selected.emplace(std::move(condenser).finish());
  const Selected heading = std::move(headings).finish(selector.range);
  selected.profile = with_heading(std::move(selected.profile), heading.profile);
  selected.metadata.sampled = heading.metadata.sampled;
  selected.metadata.sample_weight = heading.metadata.sample_weight;
  return stacks;
}

}  // namespace

Result<HistoryStacks> read_stacks(const history::Selection& selection, const Selector& selector) {
  if (selector.names_request()) return read_request(selection, selector);
  const bool may_condense = selector.view && selector.reading == Reading::Values &&
                            selector.view->options.max_nodes <= Condenser::most_nodes;
  if (may_condense && (selector.views_services() || has_many_samples(selection)))
    return condense(selection, selector);
  auto whole = TRY(merge_whole(selection, selector, may_condense ? max_merged_frames : SIZE_MAX));
  if (whole) return std::move(*whole);
  return condense(selection, selector);
}

}  // namespace wick::query
