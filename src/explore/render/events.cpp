#include "render/events.hpp"

#include <ranges>

#include "render/amounts.hpp"
#include "render/json_parts.hpp"

namespace wick::render {
namespace {

using query::CauseKind;
using query::Event;
using query::EventKind;

std::string_view kind_word(EventKind kind) {
  constexpr std::array words = {"deploy", "crash", "oom_kill", "throttling", "not_collected"};
  return words.at(static_cast<size_t>(kind));
}

std::string_view causes_title(CauseKind evidence) {
  constexpr std::array titles = {
      "", "What used the CPU meanwhile",
      "What touched new memory in the 15 minutes before, going by CPU samples",
      "What grew in the 15 minutes before", "What held memory in the 15 minutes before"};
  return titles.at(static_cast<size_t>(evidence));
}

std::string summary_of(const Event& event) {
  const std::string times = event.count > 1 ? fmt::format(" {} times", event.count) : "";
  const std::string serving = event.endpoint.empty() ? "" : ", serving " + event.endpoint;
  const std::string lasted = rounded_duration(event.time.length());
  switch (event.kind) {
    case EventKind::Deploy:
      return fmt::format("{} was deployed: {} → {}.", event.service, event.previous_version,
                         event.version);
    case EventKind::Crash:
      return fmt::format("{} crashed{} with {}{}{}.", event.service, times, event.signal,
                         event.function ? " in " + event.function->name : "", serving);
    case EventKind::OomKill:
      return fmt::format("{} was killed{} for memory, {}.{}", event.service, times,
                         event.limit ? "at its limit of " + quantity(*event.limit, "bytes")
                                     : "because its host had none left",
                         event.function ? fmt::format(" {} asked for the last of it{}.",
                                                      event.function->name, serving)
                                        : "");
    case EventKind::Throttling:
      return fmt::format("{} was throttled: its limit of {} cores held it back for {} within {}.",
                         event.service, event.limit.value_or(0), rounded_duration(event.held),
                         lasted);
    case EventKind::Outage:
      break;
  }
  return event.may_be_idle ? fmt::format(
                                 "No samples came from {} for {}: its agent was stopped, or all "
                                 "that it watches was idle.",
                                 event.instance, lasted)
                           : fmt::format(
                                 "Nothing was collected for {}: the agent was not running, or "
                                 "could not store its samples.",
                                 lasted);
}

Json event_json(const Event& event) {
  Json json = {{"kind", kind_word(event.kind)},
               {"time", format_utc_ms(event.time.from)},
               {"until", event.time.length() > Duration::zero() ? Json(format_utc_ms(event.time.to))
                                                                : Json()},
               {"service", text_or_null(event.service)},
               {"summary", summary_of(event)}};
  for (const auto& [key, text] : {std::pair("instance", &event.instance),
                                  {"version", &event.version},
                                  {"previous_version", &event.previous_version},
                                  {"signal", &event.signal},
                                  {"thread", &event.thread},
                                  {"endpoint", &event.endpoint},
                                  {"trace_id", &event.trace_id}}) {
    if (!text->empty()) json[key] = *text;
  }
  if (event.kind == EventKind::Crash || event.kind == EventKind::OomKill) {
    json["count"] = event.count;
    if (event.pid != 0) json["pid"] = event.pid;
    if (event.function) json["function"] = site_json(*event.function, false);
    json["stack"] = Json::array();
    for (const query::Site& site : event.stack) json["stack"].push_back(site_json(site, false));
  }
  if (event.kind == EventKind::OomKill)
    json["limit_bytes"] = event.limit ? Json(static_cast<int64_t>(*event.limit)) : Json();
  if (event.kind == EventKind::Throttling) {
    json["limit_cores"] = rounded_or_null(event.limit);
    json["throttled_seconds"] = to_four_places(std::chrono::duration<double>(event.held).count());
  }
  if (event.causes.empty()) return json;
  json["causes_title"] = causes_title(event.evidence);
  for (const query::Cause& cause : event.causes)
    json["causes"].emplace_back(site_json(cause.function, false))["percent"] =
        to_four_places(cause.percent);
  return json;
}

}  // namespace

std::string text_events(const query::Events& events, size_t frames, const Terminal& terminal) {
  std::string text = heading(events.metadata, terminal, "all services", "events") + "\n";
  if (events.list.empty())
    return text + "No deploy, crash, OOM kill, throttling or gap in collection.\n";
  const auto line = [&](const std::string& label) {
    text += "    " + fit(terminal, label, 4) + "\n";
  };
  for (const Event& event : events.list) {
    std::vector<std::string> parts = {format_utc(event.time.from),
                                      std::string(kind_word(event.kind))};
    if (!event.instance.empty()) parts.push_back("on " + event.instance);
    if (event.pid != 0) parts.push_back(fmt::format("pid {}", event.pid));
    if (!event.thread.empty()) parts.push_back("thread " + event.thread);
    if (!event.trace_id.empty()) parts.push_back("trace " + event.trace_id);
    text += dotted_line(terminal, ink::bold, parts) + "  " +
            wrapped(summary_of(event), 2, terminal) + "\n";
    for (const query::Site& site : event.stack | std::views::take(frames))
      line(site_label(terminal, site));
    if (event.stack.size() > frames)
      line(fmt::format("and {} more frames; --top shows more", event.stack.size() - frames));
    if (!event.causes.empty())
      text += "  " + wrapped(fmt::format("{}:", causes_title(event.evidence)), 2, terminal) + "\n";
    for (const query::Cause& cause : event.causes)
      line(fmt::format("{:3.0f}%  {}", cause.percent, site_label(terminal, cause.function)));
    text += "\n";
  }
  return text + dotted_line(terminal, ink::dim, plan_parts(events.metadata));
}

std::string json_events(const query::Events& events) {
  Json data = {{"metadata", metadata_json(events.metadata)}, {"events", Json::array()}};
  for (const Event& event : events.list) data["events"].push_back(event_json(event));
  return data_line(std::move(data));
}

}  // namespace wick::render
