#include "query/timeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "query/groups.hpp"
#include "query/levels.hpp"
#include "query/load_time.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr int64_t usual_timeline_steps = 240;

Duration whole_multiple(Duration least, Duration unit) {
  return (least + unit - 1ns) / unit * unit;
}

Result<Duration> choose_step(const TimeRange& range, std::optional<Duration> asked) {
  if (!asked) {
    for (const int seconds : {15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10'800, 21'600}) {
      if (range.length() <= seconds * 1s * usual_timeline_steps) return seconds * 1s;
    }
    return 24h;
  }
  const Duration least = whole_multiple(range.length() / max_timeline_steps, 1s);
  if (*asked >= least) return whole_multiple(*asked, 1s);
  return fail(ErrorKind::Invalid, "--step makes over {} steps of this range; give at least {}",
              max_timeline_steps, format_duration(least));
}

struct Stepped {
  Sums sums;
  Duration step{};
  Duration window = 1s;
  std::vector<Stretch> ran;  // the time that the load is of; none for a level
};

// A window counts whole in the step where it starts. Steps that held one window and then two would
// show swings that never happened, so the windows' length is measured first.
Result<Stepped> sum_by_step(const ProfileSource& source, const Selector& selector,
                            std::optional<Duration> asked,
                            const std::vector<std::string>& group_by) {
  if (selector.is_exact && !asked && selector.range.length() <= usual_timeline_steps * 1s)
    asked = 1s;
  Stepped result{.step = TRY(choose_step(selector.range, asked))};
  result.sums = TRY(source.sums(selector, result.step, group_by));
  if (result.sums.groups().empty()) return source.explain_absence(selector);
  int64_t last = 0;
  for (const auto& [group, points] : result.sums.groups()) {
    last = std::max(last, points.rbegin()->first);
  }
  if (selector.is_exact) {
    result.ran = TRY(load_time(source, selector));
    return result;
  }
  Selector recent = source.widened(selector);
  recent.range.to = std::min(selector.range.to, selector.range.from + (last + 1) * result.step);
  recent.range.from = std::max(selector.range.from, recent.range.to - 10min);
  const Duration gap = usual_gap(TRY(source.sums(recent, 1s, instance_labels()))) * 1s;
  if (gap > 0s && gap <= longest_measured_window) result.window = gap;
  // Windows shorter than the default allow a short range finer steps.
  const bool refine = !asked && gap > 0s && gap < default_window && result.step == default_window;
  const Duration least =
      refine ? std::max(gap, selector.range.length() / usual_timeline_steps) : result.step;
  const Duration fitted = std::min<Duration>(whole_multiple(least, result.window), 24h);
  if (std::exchange(result.step, fitted) != fitted) {
    result.sums = TRY(source.sums(selector, fitted, group_by));
  }
  if (!reads_levels(source, selector)) result.ran = TRY(load_time(source, selector));
  return result;
}

std::vector<TimelinePoint> points_of(const Sums::Points& points, const Stepped& stepped,
                                     const TimeRange& range) {
  std::vector<TimelinePoint> series;
  for (const auto& [step, value] : points) {
    const WallTime start = range.from + step * stepped.step;
    const Duration length =
        std::min(stepped.step, whole_multiple(range.to - start, stepped.window));
    const Duration ran =
        duration_of(intersection(stepped.ran, std::array{Stretch{start, start + length}}));
    series.push_back({start, value, ran >= stepped.window ? ran : length});
  }
  return series;
}

Result<Timeline> file_timeline(const ProfileSource& source, const Selector& selector,
                               const std::string& group_by) {
  const Selected selected = TRY(source.select(selector));
  Timeline timeline{describe_profile(selected.profile, {.ran = selected.metadata.ran}), group_by,
                    selected.profile.duration};
  timeline.metadata.source = source.kind();
  const Groups groups = TRY(make_groups(source, selector, {}, group_by));
  for (const auto& [value, total] : groups.rows) {
    if (timeline.series.size() == max_timeline_series) break;
    TimelineSeries& series = timeline.series.emplace_back(TimelineSeries{value, false, total});
    if (selected.profile.start != WallTime() && timeline.step > 0s)
      series.points = {{selected.profile.start, total, timeline.metadata.load_time()}};
  }
  return timeline;
}

// A few windows without samples are a lull. Far more lie between two runs of a job, or were not
// collected, and say nothing of the load.
int64_t steps_running(const Sums::Points& points, int64_t window, Duration step) {
  const int64_t longest_lull = std::max(8 * window, 2min / step);
  int64_t steps = window;
  for (auto at = points.begin(); std::next(at) != points.end(); ++at) {
    const int64_t gap = std::next(at)->first - at->first;
    steps += gap > longest_lull ? window : gap;
  }
  return steps;
}

Result<Presence> presence_in_range(const ProfileSource& source, const Selector& selector) {
  const Duration length = selector.range.length();
  const Duration step = length <= 1h ? 1s : TRY(choose_step(selector.range, std::nullopt));
  Sums sums = TRY(source.sums(selector, step, instance_labels()));
  // Growth and contention come in bursts, and an instance also ran while it only used the CPU.
  if (selector.type_or_cpu() != ProfileType::Cpu && !reads_levels(source, selector)) {
    Selector of_cpu = selector;
    of_cpu.type.reset();
    const Sums running = TRY(source.sums(of_cpu, step, instance_labels()));
    for (const auto& [group, points] : running.groups()) {
      // Its agent may not collect this type.
      if (!sums.groups().contains(group)) continue;
      for (const auto& [index, value] : points) TRY(sums.add(group, index, 1));
    }
  }
  const int64_t window = usual_gap(sums);
  // Lone windows say nothing of how long they were.
  const Duration of_lone = window == 0 && !reads_levels(source, selector)
                               ? duration_of(TRY(load_time(source, selector)))
                               : length;
  Presence presence{sums.groups().size()};
  for (const auto& [group, points] : sums.groups()) {
    const Duration span = steps_running(points, window, step) * step;
    const Duration ran = window == 0 ? of_lone : std::min(span, length);
    presence.time += std::min(ran, Duration::max() - presence.time);
  }
  return presence;
}

}  // namespace

Result<Timeline> make_timeline(const ProfileSource& source, const Selector& selector,
                               std::optional<Duration> step, const std::string& group_by) {
  if (source.is_file()) return file_timeline(source, selector, group_by);
  Stepped stepped = TRY(sum_by_step(source, selector, step, {group_by}));
  Timeline timeline{describe_sums(source, selector, stepped.sums), group_by, stepped.step};
  timeline.metadata.ran = duration_of(stepped.ran);
  std::map<Labels, int64_t> totals = stepped.sums.totals();
  if (totals.size() == 1 && totals.contains({})) TRY(check_grouping(source, selector, group_by));
  if (reads_levels(source, selector)) {
    const Tracks tracks = TRY(read_tracks(source, selector, stepped.step));
    stepped.sums = TRY(levels_by_step(tracks, selector.range, stepped.step, {group_by}));
    totals = level_parts(tracks, {group_by});
    timeline.metadata = describe_levels(source, selector, tracks);
  }
  for (const auto& [group, points] : stepped.sums.groups()) {
    timeline.series.push_back({label_value(group, group_by), false, totals[group],
                               points_of(points, stepped, selector.range)});
  }
  std::ranges::sort(timeline.series, [](const TimelineSeries& a, const TimelineSeries& b) {
    return std::tie(b.total, a.name) < std::tie(a.total, b.name);
  });
  if (timeline.series.size() > max_timeline_series) {
    Sums::Points rest;
    int64_t total = 0;
    for (const TimelineSeries& series : std::span(timeline.series).subspan(max_timeline_series)) {
      total += series.total;
      for (const TimelinePoint& point : series.points) {
        rest[(point.start - selector.range.from) / stepped.step] += point.value;
      }
    }
    timeline.series.resize(max_timeline_series);
    timeline.series.push_back({{}, true, total, points_of(rest, stepped, selector.range)});
  }
  if (!selector.service.empty()) timeline.deploys = TRY(find_deploys(source, selector));
  return timeline;
}

Result<Peak> find_peak(const ProfileSource& source, const Selector& selector,
                       std::optional<Duration> step, double percent) {
  if (source.is_file()) {
    return fail(ErrorKind::Invalid, "--peak needs samples over time, and a file is one interval");
  }
  const Stepped stepped = TRY(sum_by_step(source, selector, step, {}));
  if (stepped.sums.groups().empty()) return source.explain_absence(selector);
  Sums::Points values = stepped.sums.groups().begin()->second;
  const bool of_levels = reads_levels(source, selector);
  if (of_levels) {
    // Only the steps in which a window starts can be selected.
    const Tracks tracks = TRY(read_tracks(source, selector, stepped.step));
    const Sums levels = TRY(levels_by_step(tracks, selector.range, stepped.step, {}));
    for (auto& [index, value] : values) value = levels.at({}, index);
  }
  auto points = points_of(values, stepped, selector.range);
  std::ranges::sort(points, {}, [of_levels](const TimelinePoint& point) {
    const auto length = static_cast<double>(of_levels ? 1 : point.length.count());
    return std::pair(-static_cast<double>(point.value) / length, point.start);
  });
  const double count = std::ceil(static_cast<double>(points.size()) * percent / 100 - 1e-9);
  points.resize(std::max<size_t>(static_cast<size_t>(count), 1));
  std::ranges::sort(points, {}, &TimelinePoint::start);
  Peak peak{percent, stepped.step};
  for (const TimelinePoint& point : points) {
    const WallTime end = std::min(point.start + stepped.step, selector.range.to);
    if (peak.intervals.empty() || peak.intervals.back().to != point.start) {
      peak.intervals.push_back({point.start, end});
    }
    peak.intervals.back().to = end;
    peak.length += point.length;
  }
  return peak;
}

Result<Presence> find_presence(const ProfileSource& source, const Selector& asked) {
  if (asked.is_exact) return Presence{1, duration_of(TRY(load_time(source, asked)))};
  const Selector selector = source.widened(asked);
  if (selector.parts.empty()) return presence_in_range(source, selector);
  Presence presence;
  Selector one = selector;
  one.parts.clear();
  for (const TimeRange& part : selector.parts) {
    one.range = part;
    const Presence found = TRY(presence_in_range(source, one));
    presence.instances = std::max(presence.instances, found.instances);
    presence.time += std::min(found.time, Duration::max() - presence.time);
  }
  return presence;
}

}  // namespace wick::query
