#include "query/window_bounds.hpp"

#include <algorithm>

#include "query/runs.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

// From a window's end until it can be read.
constexpr Duration time_to_store = 5s;

// Nothing if no host has sent anything of late.
std::optional<WallTime> first_pending(const Sums& by_host, const TimeRange& recent) {
  const Duration window = measure_window(by_host.groups());
  std::optional<WallTime> pending;
  WallTime newest_host = recent.from;
  for (const auto& [host, points] : by_host.groups()) {
    const WallTime newest = recent.from + points.rbegin()->first * 1s;
    if (recent.to - newest > std::max<Duration>(1min, 2 * window + time_to_store)) continue;
    // A stored window has ended, so one that seems not to have is shorter than was thought.
    WallTime next = newest + (newest + window <= recent.to ? window : 1s);
    // Those that are overdue had no samples.
    while (next + window + time_to_store <= recent.to) next += window;
    pending = std::min(pending.value_or(next), next);
    newest_host = std::max(newest_host, recent.from + points.begin()->first * 1s + 1s);
  }
  // A host that has just sent its first window is not kept waiting for the others.
  return pending ? std::optional(std::min(std::max(*pending, newest_host), recent.to))
                 : std::nullopt;
}

}  // namespace

Result<WallTime> stored_until(const ProfileSource& source, const Selector& selector, WallTime now) {
  Selector recent = source.widened(selector);
  recent.range = {now - 3 * longest_measured_window - time_to_store, now};
  recent.parts.clear();
  if (const auto pending = first_pending(TRY(source.activity(recent, 1s)), recent.range))
    return *pending;
  // An idle service may have samples in the window that is open on any host.
  if (recent.service.empty()) return now;
  const Sums hosts = TRY(source.activity(every_service(recent), 1s));
  // A server may not show their newest windows yet, and hosts may differ in their intervals.
  if (hosts.groups().empty()) return now;
  Duration longest{};
  for (const auto& host : hosts.groups()) longest = std::max(longest, measure_window({host}));
  return now - longest - time_to_store;
}

Result<TimeRange> range_covering(const ProfileSource& source, const Selector& selector,
                                 WallTime moment) {
  TimeRange range = selector.range;
  if (range.from <= moment - longest_measured_window) return range;
  Selector near = source.widened(selector);
  near.range = {range.from - longest_measured_window, range.to + longest_measured_window};
  const Sums sums = TRY(source.activity(near, 1s));
  const Duration window = measure_window(sums.groups());
  for (const auto& [host, points] : sums.groups()) {
    for (auto point = points.begin(); point != points.end(); ++point) {
      const WallTime start = near.range.from + point->first * 1s;
      if (start >= selector.range.to) break;
      WallTime end = start + window;
      if (const auto next = std::next(point); next != points.end())
        end = std::min(end, near.range.from + next->first * 1s);
      // Its true end is up to a second later.
      if (start < selector.range.from && end + 1s <= moment) continue;
      range = {std::min(range.from, start), std::max(range.to, end)};
    }
  }
  return range;
}

}  // namespace wick::query
