#include "query/load_time.hpp"

#include <algorithm>

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr int64_t least_steady_windows = 3;
constexpr Duration longest_job = 15min;
constexpr Duration least_rest = 1min;  // before and after a job
constexpr Duration longest_rest =
    2h;  // between a job's runs, where nothing else shows the agent ran
constexpr Duration longest_agent_window = 10min;

std::vector<Duration> pauses_of(std::span<const Stretch> runs) {
  std::vector<Duration> pauses;
  for (size_t at = 1; at < runs.size(); ++at) pauses.push_back(runs[at].from - runs[at - 1].to);
  std::ranges::sort(pauses);
  return pauses;
}

// To each bound of the range that is no further off than a pause might be.
TimeRange reaching(TimeRange span, const TimeRange& range, Duration pause) {
  if (span.from - range.from <= pause) span.from = range.from;
  if (range.to - span.to <= pause) span.to = std::max(span.to, range.to);
  return span;
}

// A host falls silent when its agent stops, and also when all that it watches is idle. Silences
// that keep returning between brief runs are of the second kind.
std::vector<Stretch> without_lulls(const Runs& runs, const TimeRange& range) {
  const std::vector<Duration> pauses = pauses_of(runs.stretches);
  if (pauses.empty()) return runs.stretches;
  const Duration brief = pauses.size() == 1 ? runs.window : longest_job;
  const size_t brief_runs = std::ranges::count_if(
      runs.stretches, [&](const Stretch& run) { return run.to - run.from <= brief; });
  const Duration usual = pauses[(pauses.size() - 1) / 2];
  const bool recurs = 2 * brief_runs > runs.stretches.size() && usual <= longest_rest;
  const Duration lull = recurs ? 8 * usual : runs.is_coarse ? 0s : 2 * runs.window;
  std::vector<Stretch> joined;
  for (const Stretch& run : runs.stretches) {
    if (joined.empty() || run.from - joined.back().to > lull) joined.push_back(run);
    joined.back().to = run.to;
  }
  const TimeRange span = reaching(runs.span(), range, recurs ? 2 * usual : 0s);
  joined.front().from = span.from;
  joined.back().to = span.to;
  return joined;
}

}  // namespace

Result<LoadTimes> LoadTimes::read(const ProfileSource& source, const Selector& selector,
                                  const std::vector<std::string>& keys,
                                  const std::vector<std::string>& more_keys) {
  std::set<std::string> all(keys.begin(), keys.end());
  all.insert(more_keys.begin(), more_keys.end());
  all.emplace(host_label);
  const auto sums = [&source, group_by = std::vector(all.begin(), all.end())](const Selector& part,
                                                                              Duration step) {
    return source.sums(part, step, group_by);
  };
  return LoadTimes(source, selector, keys, TRY(RunFinder::start(selector, keys, sums)));
}

Selector LoadTimes::of_hosts() const {
  Selector all = every_service(selector_);
  std::set<std::string> names;
  for (const auto& [group, points] : sums().groups()) names.insert(label_value(group, host_label));
  if (names.size() == 1) all.labels[std::string(host_label)] = *names.begin();
  return all;
}

Result<RunFinder*> LoadTimes::hosts() {
  const bool has_all = selector_.type_or_cpu() == ProfileType::Cpu &&
                       selector_.all_labels() == every_service(selector_).labels;
  if (!hosts_ && has_all) hosts_ = own_.regrouped({std::string(host_label)});
  if (!hosts_) {
    hosts_ = TRY(RunFinder::start(of_hosts(), {std::string(host_label)},
                                  std::bind_front(&ProfileSource::activity, &source_)));
  }
  return &*hosts_;
}

// It came and went while its hosts carried on.
Result<bool> LoadTimes::is_job(const Runs& own) {
  const TimeRange span = own.span();
  const TimeRange rested{span.from - least_rest, span.to + least_rest};
  if (span.length() > std::max(longest_job, 2 * own.window) || rested.from < selector_.range.from ||
      rested.to > selector_.range.to) {
    return false;
  }
  const Runs all = TRY(hosts())->runs(own.hosts);
  return !all.stretches.empty() && all.span().from <= rested.from && rested.to <= all.span().to;
}

// One window does not show its length, but those before it do.
Result<Duration> LoadTimes::lone_window(const Runs& runs) {
  const auto [known, is_new] = lone_windows_.try_emplace(runs.hosts);
  if (!is_new) return known->second;
  Selector before = of_hosts();
  before.range = {runs.span().from - 2 * longest_agent_window, runs.span().to};
  const Sums found = TRY(source_.activity(before, 1s));
  std::map<Labels, Sums::Points> own = found.groups();
  std::erase_if(own, [&](const auto& each) { return !runs.hosts.contains(each.first); });
  const Duration gap = usual_gap(own) * 1s;
  const Duration measured = gap > 0s && gap <= longest_agent_window ? gap : default_window;
  return known->second = sums().window > 0s && gap == 0s ? sums().window : measured;
}

Result<std::vector<Stretch>> LoadTimes::collected(const Runs& own, const std::set<Labels>& groups) {
  if (!runs_of_hosts_.contains(own.hosts)) {
    RunFinder& finder = *TRY(hosts());
    runs_of_hosts_[own.hosts] = TRY(finder.exact_runs(own.hosts));
  }
  Runs all = runs_of_hosts_.at(own.hosts);
  const std::vector<Stretch> shown = intersection(all.stretches, own.stretches);
  if (all.stretches.empty()) {
    all = TRY(own_.exact_runs(groups));
  } else if (!own.is_coarse && (shown.size() < own.stretches.size() ||
                                2 * duration_of(shown) < duration_of(own.stretches))) {
    // They may not collect CPU time, or the server may show only some of their pushes so far.
    all.stretches.insert(all.stretches.end(), own.stretches.begin(), own.stretches.end());
    all.stretches = union_of(std::move(all.stretches));
  }
  if (all.is_coarse || all.span().length() > all.window) return without_lulls(all, selector_.range);
  return std::vector<Stretch>{{all.span().from, all.span().from + TRY(lone_window(all))}};
}

Result<std::vector<Stretch>> LoadTimes::of(const std::optional<Labels>& group) {
  std::set<Labels> groups;
  if (group) groups = {*group};
  for (auto each = sums().groups().begin(); !group && each != sums().groups().end(); ++each) {
    groups.insert(only_labels(each->first, keys_));
  }
  const TimeRange& range = selector_.range;
  Runs own = own_.runs(groups);
  if (own.stretches.empty()) return std::vector<Stretch>{{range.from, range.to}};
  bool is_occasional = TRY(is_job(own));
  if (!is_occasional && own.is_coarse && own.stretches.size() == 1) {
    own = TRY(own_.exact_runs(groups));
    is_occasional = TRY(is_job(own));
  }
  // So few windows do not show that it had not been there before, and idle.
  is_occasional |= !own.is_coarse && duration_of(own.stretches) < least_steady_windows * own.window;
  if (!is_occasional && own.stretches.size() == 1) return own.stretches;
  std::vector<Stretch> all = TRY(collected(own, groups));
  if (is_occasional) return all;
  const TimeRange life = reaching(own.span(), range, 4 * pauses_of(own.stretches).back());
  const std::vector<Stretch> both = intersection(all, std::vector<Stretch>{{life.from, life.to}});
  return both.empty() ? own.stretches : both;
}

Result<std::vector<Stretch>> load_time(const ProfileSource& source, const Selector& selector) {
  const TimeRange& range = selector.range;
  std::vector<Stretch> whole = {{range.from, range.to}};
  if (!selector.is_exact) whole = TRY(TRY(LoadTimes::read(source, source.widened(selector))).of());
  std::vector<Stretch> parts;
  parts.reserve(selector.parts.size());
  for (const TimeRange& part : selector.parts) parts.push_back({part.from, part.to});
  return parts.empty() ? whole : intersection(whole, parts);
}

}  // namespace wick::query
