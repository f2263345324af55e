#include "query/runs.hpp"

#include <algorithm>

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_range_by_second = 20min;
constexpr int64_t coarse_steps = 120;
constexpr size_t max_exact_steps = 16;
// A run this long is off by little if it does not quite reach the range's bound.
constexpr size_t many_steps = 30;

void gather(const std::map<Labels, std::map<Labels, Sums::Points>>& from,
            const std::set<Labels>& groups, std::map<Labels, Sums::Points>& into) {
  for (const Labels& group : groups) {
    const auto found = from.find(group);
    if (found == from.end()) continue;
    for (const auto& [host, points] : found->second)
      into[host].insert(points.begin(), points.end());
  }
}

}  // namespace

Duration measure_window(const std::map<Labels, Sums::Points>& by_host) {
  const Duration gap = usual_gap(by_host) * 1s;
  const bool recurs =
      std::ranges::any_of(by_host, [](const auto& host) { return host.second.size() > 2; });
  return gap > 0s && gap <= (recurs ? longest_measured_window : default_window) ? gap
                                                                                : default_window;
}

Result<RunFinder> RunFinder::start(Selector selector, std::vector<std::string> keys, Read read) {
  RunFinder finder;
  const Duration length = selector.range.length();
  finder.step_ =
      length <= longest_range_by_second
          ? Duration(1s)
          : std::min<Duration>(std::chrono::ceil<std::chrono::minutes>(length / coarse_steps), 24h);
  finder.selector_ = std::move(selector);
  finder.selector_.parts.clear();
  finder.keys_ = std::move(keys);
  finder.read_ = std::move(read);
  finder.sums_ = TRY(finder.read_(finder.selector_, finder.step_));
  finder.points_ = finder.arrange(finder.sums_, 0);
  return finder;
}

RunFinder RunFinder::regrouped(std::vector<std::string> keys) const {
  RunFinder finder;
  finder.selector_ = selector_;
  finder.keys_ = std::move(keys);
  finder.read_ = read_;
  finder.step_ = step_;
  finder.points_ = finder.arrange(sums_, 0);
  return finder;
}

RunFinder::ByGroup RunFinder::arrange(const Sums& sums, int64_t first_step) const {
  ByGroup arranged;
  for (const auto& [labels, points] : sums.groups()) {
    Sums::Points& known =
        arranged[only_labels(labels, keys_)][only_labels(labels, {std::string(host_label)})];
    for (const auto& [step, value] : points) known.emplace_hint(known.end(), first_step + step, 1);
  }
  return arranged;
}

Runs RunFinder::join(const ByHost& points, Duration step) const {
  Runs runs{.window = step > 1s ? step : measure_window(points), .is_coarse = step > 1s};
  std::set<int64_t> cells;
  for (const auto& [host, own] : points) {
    runs.hosts.insert(host);
    for (const auto& [index, value] : own) cells.insert(index * step / runs.window);
  }
  for (const int64_t cell : cells) {
    const WallTime from = selector_.range.from + cell * runs.window;
    const WallTime to = from + runs.window;
    runs.stretches.push_back({from, runs.is_coarse ? std::min(to, selector_.range.to) : to});
  }
  runs.stretches = union_of(std::move(runs.stretches));
  return runs;
}

Runs RunFinder::runs(const std::set<Labels>& groups) const {
  ByHost points;
  gather(points_, groups, points);
  return join(points, step_);
}

// A step that several groups ask for, such as the agent's first, is read once for them all.
Result<RunFinder::ByGroup> RunFinder::read_step(int64_t step, const Labels& only) {
  const auto [known, is_first] = seconds_.try_emplace(step);
  Selector part = selector_;
  part.range.from += step * step_;
  part.range.to = std::min(part.range.from + step_, selector_.range.to);
  const bool is_narrowed = is_first && !only.empty();
  for (const auto& [key, value] : is_narrowed ? only : Labels()) {
    (key == service_label ? part.service : part.labels[key]) = value;
  }
  if (is_narrowed) return arrange(TRY(read_(part, 1s)), step * step_ / 1s);
  if (!known->second) known->second = arrange(TRY(read_(part, 1s)), step * step_ / 1s);
  return *known->second;
}

Result<Runs> RunFinder::exact_runs(const std::set<Labels>& groups) {
  Runs coarse = runs(groups);
  if (!coarse.is_coarse) return coarse;
  const TimeRange& range = selector_.range;
  std::set<int64_t> edges;
  std::vector<Stretch> stretches;
  for (Stretch run : coarse.stretches) {
    const bool is_long = run.to - run.from >= many_steps * step_;
    const int64_t last = (run.to - 1ns - range.from) / step_;
    if (!is_long || run.from > range.from) {
      edges.insert((run.from - range.from) / step_);
      run.from += step_;
    }
    if (!is_long || run.to < range.to) {
      edges.insert(last);
      run.to = range.from + last * step_;
    }
    if (run.from < run.to) stretches.push_back(run);
  }
  if (edges.empty() || edges.size() > max_exact_steps) return coarse;
  ByHost points;
  for (const int64_t step : edges) {
    gather(TRY(read_step(step, groups.size() == 1 ? *groups.begin() : Labels())), groups, points);
  }
  Runs exact = join(points, 1s);
  stretches.insert(stretches.end(), exact.stretches.begin(), exact.stretches.end());
  exact.stretches = union_of(std::move(stretches));
  exact.hosts = coarse.hosts;
  return exact.stretches.empty() ? coarse : exact;
}

}  // namespace wick::query
