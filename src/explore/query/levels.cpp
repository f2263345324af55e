#include "query/levels.hpp"

#include <algorithm>
#include <cmath>

#include "profile/levels.hpp"
#include "pyroscope/selector.hpp"
#include "query/merger.hpp"
#include "query/rounding.hpp"

namespace wick::query {
namespace {

// Each costs a query of its own.
constexpr size_t max_series_apart = 16;
constexpr double negligible_difference = 1e-3;

using Series = std::pair<const Labels, Track>;
using TrackGroup = std::vector<const Track*>;

std::map<Labels, TrackGroup> grouped(const Tracks& tracks, const std::vector<std::string>& keys) {
  std::map<Labels, TrackGroup> groups;
  for (const auto& [labels, track] : tracks.series) {
    groups[only_labels(labels, keys)].push_back(&track);
  }
  return groups;
}

std::vector<Stretch> covered_by(const TrackGroup& group) {
  std::vector<Stretch> all;
  for (const Track* track : group) {
    all.insert(all.end(), track->stretches.begin(), track->stretches.end());
  }
  return union_of(std::move(all));
}

std::vector<Stretch> covered_by(const Tracks& tracks) {
  return covered_by(grouped(tracks, {}).begin()->second);
}

// A series counts at its own average, for as much of `time` as it was there.
double average_of(const TrackGroup& group, double time, const ValueType& measured) {
  double sum = 0;
  for (const Track* track : group) {
    sum += track->area / track->weight * length_of(union_of(track->stretches)) / time;
  }
  return sum * static_cast<double>(scale_of(measured));
}

int64_t whole(double value) {
  return std::llround(std::min(value, 0x1p62));
}

struct Weighing {
  Selector selector;
  double average = 0;  // what its stacks must add up to
  double mass = 0;
};

// One for all of a producer's series where that is as good, or where they are too many.
void add_weighings(const Tracks& tracks, const std::vector<const Series*>& series,
                   Selector selector, double time, std::vector<Weighing>& weighings) {
  selector.reading = series.front()->second.reading;
  std::vector<Weighing> apart;
  double average = 0;
  double mass = 0;
  for (const auto* each : series) {
    const auto& [labels, track] = *each;
    const double own = average_of({&track}, time, tracks.measured);
    average += own;
    mass += track.mass;
    if (series.size() > max_series_apart) continue;
    Selector& one = apart.emplace_back(Weighing{selector, own, track.mass}).selector;
    for (const std::string& key : tracks.keys) one.labels[key] = label_value(labels, key);
    one.service = label_value(labels, service_label);
  }
  const auto differs = [&](const Weighing& each) {
    return std::abs(each.average / each.mass * mass / average - 1) > negligible_difference;
  };
  if (std::ranges::none_of(apart, differs)) apart = {{std::move(selector), average, mass}};
  weighings.insert(weighings.end(), apart.begin(), apart.end());
}

std::vector<Weighing> weighings(const Tracks& tracks, const Selector& selector, double time) {
  std::map<std::pair<std::string, Reading>, std::vector<const Series*>> by_producer;
  for (const Series& each : tracks.series) {
    by_producer[{label_value(each.first, pyroscope::producer_label), each.second.reading}]
        .push_back(&each);
  }
  std::vector<Weighing> all;
  for (const auto& [producer, series] : by_producer) {
    Selector own = selector;
    if (by_producer.size() > 1) own.labels[std::string(pyroscope::producer_label)] = producer.first;
    add_weighings(tracks, series, std::move(own), time, all);
  }
  return all;
}

}  // namespace

bool reads_levels(const ProfileSource& source, const Selector& selector) {
  return !source.is_file() && selector.type_or_cpu().is_level();
}

int64_t scale_of(const ValueType& level) {
  return level.unit == "count" ? 1000 : 1;
}

Result<Selected> select_level(const ProfileSource& source, const Selector& selector) {
  const Tracks tracks = TRY(read_tracks(source, selector));
  const std::vector<Stretch> covered = covered_by(tracks);
  const double time = length_of(covered);
  Merger merger;
  std::set<std::string> warnings(tracks.warnings.begin(), tracks.warnings.end());
  for (const Weighing& weighing : weighings(tracks, selector, time)) {
    Selected part = TRY(source.select(weighing.selector));
    // Not by the tracks' mass, since a window may have been stored after they were read.
    const double factor = weighing.average / static_cast<double>(part.profile.total());
    part.profile.samples = converted_samples(part.profile, [factor](int64_t value) {
      return whole(static_cast<double>(value) * factor);
    });
    std::erase_if(part.profile.samples, [](const Sample& sample) { return sample.value == 0; });
    std::erase_if(part.profile.labels, [](const auto& label) { return label.second.empty(); });
    TRY(merger.add(part.profile));
    warnings.merge(std::set(part.metadata.warnings.begin(), part.metadata.warnings.end()));
  }
  if (merger.empty()) return source.explain_absence(selector);
  Selected selected = std::move(merger).finish(selector.range);
  selected.metadata.sampled = {covered.front().from, covered.back().to};
  selected.metadata.warnings.assign(warnings.begin(), warnings.end());
  selected.metadata.scale = scale_of(tracks.measured);
  selected.metadata.instances = 0;
  for (const auto& [instance, group] : grouped(tracks, instance_labels())) {
    selected.metadata.instances += length_of(covered_by(group)) / time;
  }
  return selected;
}

std::map<Labels, int64_t> level_parts(const Tracks& tracks,
                                      const std::vector<std::string>& group_by) {
  const double time = length_of(covered_by(tracks));
  std::map<Labels, int64_t> parts;
  for (const auto& [labels, group] : grouped(tracks, group_by)) {
    parts[labels] = whole(average_of(group, time, tracks.measured));
  }
  return parts;
}

std::map<Labels, int64_t> own_levels(const Tracks& tracks,
                                     const std::vector<std::string>& group_by) {
  std::map<Labels, int64_t> levels;
  for (const auto& [labels, group] : grouped(tracks, group_by)) {
    levels[labels] = whole(average_of(group, length_of(covered_by(group)), tracks.measured));
  }
  return levels;
}

Result<Sums> levels_by_step(const Tracks& tracks, const TimeRange& range, Duration step,
                            const std::vector<std::string>& group_by) {
  std::map<int64_t, double> covered;
  spread(covered_by(tracks), range, step, covered);
  const auto scale = static_cast<double>(scale_of(tracks.measured));
  Sums sums;
  sums.measured = tracks.measured;
  sums.warnings = tracks.warnings;
  for (const auto& [labels, group] : grouped(tracks, group_by)) {
    std::map<int64_t, double> areas;
    for (const Track* track : group) spread(track->stretches, range, step, areas);
    for (const auto& [index, area] : areas) {
      const int64_t level = whole(scale * area / covered.at(index));
      if (level > 0) TRY(sums.add(labels, index, level));
    }
  }
  return sums;
}

}  // namespace wick::query
