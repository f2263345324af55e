#include "status/json.hpp"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

namespace wick::status {
namespace {

using Json = nlohmann::ordered_json;
using Seconds = std::chrono::duration<double>;

constexpr std::array severity_names = {"ok", "warning", "problem"};

template <typename Enum, size_t Size>
Enum named(const std::array<const char*, Size>& names, const std::string& name, Enum otherwise) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? otherwise : static_cast<Enum>(found - names.begin());
}

Json time_json(const std::optional<WallTime>& time) {
  return time ? Json(format_utc(*time)) : Json();
}

std::optional<WallTime> time_in(const Json& object, const char* key) {
  const Json value = object.value(key, Json());
  std::tm parts{};
  if (!value.is_string() ||
      strptime(value.get_ref<const std::string&>().c_str(), "%Y-%m-%dT%TZ", &parts) == nullptr) {
    return std::nullopt;
  }
  // Nanoseconds end in 2262.
  return WallTime(std::chrono::seconds(std::clamp<time_t>(timegm(&parts), 0, 9'000'000'000)));
}

Json list_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = list.emplace_back();
    entry["severity"] = severity_names.at(static_cast<size_t>(finding.severity));
    entry["check"] = finding.check;
    entry["message"] = finding.message;
    entry["fix"] = finding.fix;
  }
  return list;
}

Json service_json(const Service& service) {
  Json entry;
  entry["name"] = service.name;
  entry["runtime"] = service.runtime;
  entry["cores"] = service.cores;
  entry["samples"] = service.quality.samples;
  entry["incomplete_samples"] = service.quality.incomplete_samples;
  entry["frames"] = service.quality.frames;
  entry["unnamed_frames"] = service.quality.unnamed_frames;
  entry["last_sampled"] = time_json(service.last_sampled);
  entry["last_accepted"] = time_json(service.last_accepted);
  entry["types"] = texts_of(service.types);
  Json& gaps = entry["gaps"] = Json::array();
  for (const Gap& gap : service.gaps)
    gaps.push_back({{"type", gap.subject()}, {"reason", gap.reason}});
  return entry;
}

std::string as_data(Json data) {
  Json document;
  document["data"] = std::move(data);
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Report read_report(const Json& data) {
  const auto text = [](const Json& object, const char* key) { return object.value(key, ""); };
  const auto count = [](const Json& object, const char* key) {
    return object.value(key, uint64_t{0});
  };
  Report report{.state = named(state_names, data.at("state").get<std::string>(), State::Unhealthy),
                .summary = text(data, "summary"),
                .version = text(data, "version"),
                .pid = static_cast<int>(count(data, "pid")),
                .rate = static_cast<uint32_t>(count(data, "rate")),
                .interval = std::chrono::round<Duration>(
                    Seconds(std::clamp(data.value("interval_seconds", 0.0), 0.0, 1e6))),
                .server = text(data, "server"),
                .now = time_in(data, "now").value_or(WallTime()),
                .started = time_in(data, "started").value_or(WallTime()),
                .last_sampled = time_in(data, "last_sampled"),
                .last_accepted = time_in(data, "last_accepted"),
                .history_start = time_in(data, "history_start")};
  for (const CounterInfo& info : counter_table) {
    report.counters.*info.value = count(data.at("counters"), info.name);
  }
  for (const Json& each : data.at("findings")) {
    report.findings.push_back({named(severity_names, text(each, "severity"), Severity::Warning),
                               text(each, "check"), text(each, "message"), text(each, "fix")});
  }
  for (const Json& each : data.at("services")) {
    report.services.push_back({text(each, "name"),
                               text(each, "runtime"),
                               each.value("cores", 0.0),
                               {count(each, "samples"), count(each, "incomplete_samples"),
                                count(each, "frames"), count(each, "unnamed_frames")},
                               time_in(each, "last_sampled"),
                               time_in(each, "last_accepted")});
    Service& service = report.services.back();
    for (const std::string& type : each.value("types", std::set<std::string>())) {
      service.types.emplace(type);
    }
    for (const Json& gap : each.value("gaps", Json::array())) {
      if (auto known = Gap::about(service.name, text(gap, "type"), text(gap, "reason"))) {
        service.gaps.push_back(std::move(*known));
      }
    }
  }
  return report;
}

}  // namespace

std::string report_json(const Report& report) {
  Json data;
  data["state"] = name_of(report.state);
  data["summary"] = report.summary;
  data["version"] = report.version;
  data["pid"] = report.pid;
  data["rate"] = report.rate;
  data["interval_seconds"] = Seconds(report.interval).count();
  data["server"] = report.server;
  data["now"] = format_utc(report.now);
  data["started"] = format_utc(report.started);
  data["last_sampled"] = time_json(report.last_sampled);
  data["last_accepted"] = time_json(report.last_accepted);
  data["history_start"] = time_json(report.history_start);
  Json& counters = data["counters"];
  for (const CounterInfo& info : counter_table) counters[info.name] = report.counters.*info.value;
  data["findings"] = list_json(report.findings);
  Json& services = data["services"] = Json::array();
  for (const Service& service : report.services) services.push_back(service_json(service));
  return as_data(std::move(data));
}

Result<Report> parse_report(std::string_view text) {
  // Copying a value recurses, so depth is limited.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 8; };
  try {
    return read_report(Json::parse(text, shallow).at("data"));
  } catch (const Json::exception&) {
    return fail(ErrorKind::Failed, "the agent's answer is not a status report");
  }
}

std::string findings_json(std::span<const Finding> findings) {
  Json data;
  data["ok"] = std::ranges::count(findings, Severity::Problem, &Finding::severity) == 0;
  data["findings"] = list_json(findings);
  return as_data(std::move(data));
}

}  // namespace wick::status
