#include "query/endings.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "query/functions/subject.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_fetched_stacks = 20;
constexpr size_t max_endings = 10'000;
constexpr Duration longest_repeat = 1min;

void add_events(const Profile& profile, EventKind kind, const ReportOptions& options,
                std::vector<Event>& events) {
  const std::optional<Digest> whole;
  const Subject subject(profile, options, whole);
  for (const Sample& sample : profile.samples) {
    const auto label = [&](std::string_view key) {
      const std::string_view own =
          value_in(profile, profile.label_sets[sample.context.labels], key);
      return own.empty() ? label_value(profile.labels, key) : std::string(own);
    };
    Event event{kind,
                {profile.start, profile.start},
                label(service_label),
                label(host_label),
                label(version_label)};
    event.count = sample.value;
    event.signal = label(signal_label);
    event.thread = label(thread_label);
    event.endpoint = label(endpoint_label);
    event.limit = limit_in(label(limit_label));
    for (const FrameId frame : std::views::reverse(profile.stack(sample))) {
      if (profile.frames[frame].kind == FrameKind::Process) continue;
      Site& site = event.stack.emplace_back(Site::of(profile.text(frame), Detail::Lines));
      if (!event.function && subject.is_own(frame)) event.function = site;
    }
    if (sample.timings == 0) events.push_back(event);
    for (const SampleTiming& timing : profile.timings(sample)) {
      event.time.from = event.time.to =
          profile.start + std::chrono::milliseconds(timing.millisecond);
      event.count = timing.value;
      event.pid = timing.thread;
      event.trace_id = timing.span != 0 ? profile.spans[timing.span - 1].label(trace_id_label) : "";
      events.push_back(event);
    }
  }
}

// A server has only the start of each one's window.
Result<> ask_server(const ProfileSource& source, const Selector& selector,
                    const ProfileSource::VisitWindow& visit) {
  const Duration step = selector.range.length() <= 1h ? 1s : 1min;
  std::vector<std::string> keys;
  for (const auto key :
       {service_label, host_label, version_label, signal_label, limit_label, endpoint_label})
    keys.emplace_back(key);
  const Sums sums = TRY(source.sums(selector, step, keys));
  std::multimap<int64_t, std::pair<const Labels*, int64_t>, std::greater<>> newest_first;
  for (const auto& [group, points] : sums.groups()) {
    for (const auto& [at, count] : points) newest_first.emplace(at, std::pair(&group, count));
  }
  size_t asked = 0;
  for (const auto& [at, found] : newest_first) {
    Selector one = selector;
    one.range = {selector.range.from + at * step, selector.range.from + (at + 1) * step};
    one.service = label_value(*found.first, service_label);
    for (const std::string& key : keys | std::views::drop(1))
      one.labels[key] = label_value(*found.first, key);
    Profile profile{.samples = {{.value = found.second}}};
    if (++asked <= max_fetched_stacks) profile = TRY(source.select(one)).profile;
    profile.labels.insert(found.first->begin(), found.first->end());
    profile.start = one.range.from;
    TRY(visit(std::move(profile)));
  }
  return {};
}

bool repeats(const Event& before, const Event& next) {
  return next.time.from - before.time.to <= longest_repeat && before.service == next.service &&
         before.instance == next.instance && before.signal == next.signal &&
         before.limit == next.limit && before.stack == next.stack;
}

}  // namespace

std::optional<double> limit_in(std::string_view label) {
  double limit = 0;
  return std::from_chars(label.begin(), label.end(), limit).ec == std::errc() ? std::optional(limit)
                                                                              : std::nullopt;
}

Result<std::vector<Event>> find_endings(const ProfileSource& source, Selector selector,
                                        EventKind kind, const ReportOptions& options) {
  selector.type = kind == EventKind::Crash ? ProfileType::Crashes : ProfileType::OomKills;
  selector.is_exact = source.has_samples_at_hand();
  std::vector<Event> all;
  const auto add = [&](const Profile& profile) {
    if (all.size() >= max_endings) all.erase(all.begin(), all.begin() + max_endings / 2);
    add_events(profile, kind, options, all);
    return Result<>();
  };
  TRY(selector.is_exact ? source.windows(selector, add) : ask_server(source, selector, add));
  std::ranges::stable_sort(all, {}, [](const Event& event) { return event.time.from; });
  std::vector<Event> events;
  for (Event& event : all) {
    auto recent = events | std::views::reverse | std::views::take(16);
    const auto before =
        std::ranges::find_if(recent, [&](const Event& each) { return repeats(each, event); });
    if (before == recent.end()) {
      events.push_back(std::move(event));
    } else {
      before->time.to = event.time.to;
      before->count += event.count;
    }
  }
  return events;
}

}  // namespace wick::query
