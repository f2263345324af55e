#include "query/events.hpp"

#include <algorithm>
#include <ranges>

#include "formats/spelling/waiting.hpp"
#include "query/endings.hpp"
#include "query/runs.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_events = 200;
constexpr size_t max_explained = 20;
constexpr size_t max_services_for_deploys = 50;
constexpr size_t max_causes = 3;
constexpr int64_t least_cause_samples = 3;
constexpr double least_cause_percent = 10;
constexpr Duration before_a_kill = 15min;
// A quota holds nearly every container for a moment now and then.
constexpr int64_t least_held_percent = 2;
constexpr Duration least_held = 100ms;
constexpr int64_t least_silent_windows = 4;

Duration step_for(const TimeRange& range) {
  return range.length() <= 1h ? 1s : range.length() <= 24h ? 15s : 2min;
}

Result<> add_deploys(const ProfileSource& source, Selector selector, Events& events) {
  const Sums versions =
      TRY(source.sums(selector, 24h, {std::string(service_label), std::string(version_label)}));
  std::map<std::string, size_t> counts;
  for (const auto& [group, points] : versions.groups()) ++counts[label_value(group, service_label)];
  if (selector.service.empty())
    std::erase_if(counts, [](const auto& each) { return each.second < 2; });
  if (counts.size() > max_services_for_deploys)
    events.metadata.warnings.push_back(fmt::format(
        "deploys were looked for in only {} services; name one", max_services_for_deploys));
  for (const auto& [service, count] : counts | std::views::take(max_services_for_deploys)) {
    selector.service = service;
    for (const Deploy& deploy : TRY(find_deploys(source, selector)))
      events.list.push_back({EventKind::Deploy,
                             {deploy.time, deploy.time},
                             service,
                             "",
                             deploy.version,
                             deploy.previous_version});
  }
  events.metadata.total = versions.total();
  return {};
}

Result<> add_throttling(const ProfileSource& source, Selector selector,
                        std::vector<Event>& events) {
  selector.type = ProfileType::Throttled;
  const Duration step = step_for(selector.range);
  const Sums sums = TRY(
      source.sums(selector, step,
                  {std::string(service_label), std::string(host_label), std::string(limit_label)}));
  const Duration window = std::max(sums.window > 0s ? sums.window : default_window, step);
  std::vector<Event> found;
  for (const auto& [group, points] : sums.groups()) {
    const size_t first = found.size();
    for (const auto& [at, held] : points) {
      const WallTime start = selector.range.from + at * step;
      if (found.size() == first ||
          start - found.back().time.to > std::max<Duration>(2 * window, 5s)) {
        found.push_back({EventKind::Throttling,
                         {start, start},
                         label_value(group, service_label),
                         label_value(group, host_label)});
        found.back().limit = limit_in(label_value(group, limit_label));
      }
      found.back().time.to = start + std::max(window, step);
      found.back().held += Duration(held);
    }
  }
  std::ranges::copy_if(found, std::back_inserter(events), [](const Event& event) {
    return event.held >= std::max(least_held, event.time.length() / 100 * least_held_percent);
  });
  return {};
}

Result<> add_outages(const ProfileSource& source, const Selector& selector,
                     const std::set<std::string>& hosts, std::vector<Event>& events) {
  for (const TimeRange& time : TRY(source.outages(selector.range)))
    events.push_back({EventKind::Outage, time});
  if (source.has_samples_at_hand()) return {};
  const Duration step = std::max(step_for(selector.range), default_window);
  const Sums sums = TRY(source.activity(every_service(selector), step));
  for (const auto& [group, points] : sums.groups()) {
    const std::string host = label_value(group, host_label);
    const int64_t longest_lull = least_silent_windows * std::max<int64_t>(usual_gap(points), 1);
    for (auto at = points.begin(); hosts.contains(host) && std::next(at) != points.end(); ++at) {
      if (std::next(at)->first - at->first <= longest_lull) continue;
      const TimeRange time{selector.range.from + (at->first + 1) * step,
                           selector.range.from + std::next(at)->first * step};
      events.push_back(
          {.kind = EventKind::Outage, .time = time, .instance = host, .may_be_idle = true});
    }
  }
  return {};
}

// The application's functions with most of that type, if there are enough samples to tell.
bool find_causes(const ProfileSource& source, Selector selector, ReportOptions options,
                 CauseKind evidence, Event& event) {
  selector.service = event.service;
  selector.labels[std::string(host_label)] = event.instance;
  // Its window starts before it does.
  selector.range = event.kind == EventKind::OomKill
                       ? TimeRange{event.time.from - before_a_kill, event.time.to + 1s}
                       : event.time;
  if (selector.plan)
    selector.range.from = std::max(selector.range.from, selector.plan->earliest(wall_now()));
  if (evidence == CauseKind::MemoryGrowth) selector.type = ProfileType::MemoryGrowth;
  if (evidence == CauseKind::InUse) selector.type = ProfileType::InUse;
  options.max_nodes = 1;
  options.top = max_causes;
  Request request{.view = options};
  if (evidence == CauseKind::PageFaults)
    request.filter.focus = formats::spelling::first_touch_pattern;
  if (evidence != CauseKind::Cpu && evidence != CauseKind::PageFaults &&
      !source.types(selector).value_or(std::set<TypeName>()).contains(selector.type_or_cpu())) {
    return false;
  }
  const auto selected = fetch(source, selector, request);
  if (!selected || selected->metadata.samples().value_or(least_cause_samples) < least_cause_samples)
    return false;
  const Report report =
      make_report(selected->profile, selected->metadata, options, selected->digest);
  for (const TopRow& row : report.callers) {
    const Site* line = report.busiest_line(row.site);
    const double share = percent(row.self, report.metadata.total);
    if (share >= least_cause_percent)
      event.causes.push_back(
          {{row.site.name, line != nullptr ? line->file : "", line != nullptr ? line->line : 0},
           share});
  }
  if (!event.causes.empty()) event.evidence = evidence;
  return !event.causes.empty();
}

}  // namespace

Result<Events> find_events(const ProfileSource& source, const Selector& asked,
                           const ReportOptions& options) {
  if (source.is_file())
    return fail(ErrorKind::Invalid,
                "a file has no events; the agent records them in history and in Pyroscope");
  Selector selector = source.widened(asked);
  selector.type.reset();
  Events events{describe_sums(source, selector, {})};
  TRY(add_deploys(source, selector, events));
  for (const EventKind kind : {EventKind::Crash, EventKind::OomKill})
    std::ranges::move(TRY(find_endings(source, selector, kind, options)),
                      std::back_inserter(events.list));
  TRY(add_throttling(source, selector, events.list));
  if (events.list.empty() && events.metadata.total == 0) {
    // "Nothing happened" must not be said of a name that is misspelt.
    Failure absence = source.explain_absence(selector);
    const auto reason = absence.value().details.find("reason");
    if (reason == absence.value().details.end() ||
        reason->second != Details::mapped_type(std::string("idle")))
      return absence;
  }
  std::set<std::string> hosts;
  if (!source.has_samples_at_hand()) {
    const Sums own = TRY(source.activity(selector, 24h));
    for (const auto& [group, points] : own.groups()) hosts.insert(label_value(group, host_label));
  }
  TRY(add_outages(source, selector, hosts, events.list));

  std::vector<Event>& list = events.list;
  std::ranges::stable_sort(list, {}, [](const Event& event) { return event.time.from; });
  if (list.size() > max_events) {
    events.metadata.warnings.push_back(
        fmt::format("only the newest {} of {} events are listed", max_events, list.size()));
    list.erase(list.begin(), list.end() - max_events);
  }
  size_t explained = 0;
  for (Event& event : std::views::reverse(list)) {
    if ((event.kind != EventKind::OomKill && event.kind != EventKind::Throttling) ||
        ++explained > max_explained)
      continue;
    const auto by = [&](CauseKind evidence) {
      return find_causes(source, selector, options, evidence, event);
    };
    if (event.kind == EventKind::Throttling) by(CauseKind::Cpu);
    if (event.kind == EventKind::OomKill && !by(CauseKind::MemoryGrowth) && !by(CauseKind::InUse))
      by(CauseKind::PageFaults);
  }
  events.metadata.unfiltered_total = events.metadata.total;
  return events;
}

}  // namespace wick::query
