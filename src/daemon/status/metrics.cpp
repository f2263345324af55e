#include "status/metrics.hpp"

#include "base/text.hpp"

namespace wick::status {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{{{}=\"", name);
  for (const char byte : repair_utf8(value)) {
    if (byte == '\\' || byte == '"' || byte == '\n') text += '\\';
    text += byte == '\n' ? 'n' : byte;
  }
  return text + "\"}";
}

int64_t unix_seconds(const std::optional<WallTime>& time) {
  return time ? time->time_since_epoch() / std::chrono::seconds(1) : 0;
}

class Exposition {
 public:
  Exposition& family(std::string_view name, bool only_grows, std::string_view help) {
    name_ = fmt::format("wick_{}{}", name, only_grows ? "_total" : "");
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                        only_grows ? "counter" : "gauge");
    return *this;
  }

  void value(auto number, std::string_view labels = "") {
    text += fmt::format("{}{} {}\n", name_, labels, number);
  }

  std::string text;

 private:
  std::string name_;
};

}  // namespace

std::string metrics_text(const Report& report) {
  Exposition out;
  out.family("build_info", false, "The version").value(1, metric_label("version", report.version));
  out.family("state", false, "1 for the agent's state, as in wick status");
  for (const std::string_view name : state_names) {
    out.value(name == name_of(report.state) ? 1 : 0, metric_label("state", name));
  }
  out.family("finding", false, "1 for each warning or problem that wick status lists");
  for (const Finding& finding : report.findings) out.value(1, metric_label("check", finding.check));
  out.family("start_time_seconds", false, "When the agent started")
      .value(unix_seconds(report.started));
  out.family("last_sampled_time_seconds", false, "The end of the last window with samples, or 0")
      .value(unix_seconds(report.last_sampled));
  out.family("last_accepted_time_seconds", false, "When the server last accepted a push, or 0")
      .value(unix_seconds(report.last_accepted));
  out.family("history_start_time_seconds", false, "When the oldest window on disk began, or 0")
      .value(unix_seconds(report.history_start));
  for (const CounterInfo& info : counter_table) {
    out.family(info.name, info.only_grows, info.help).value(report.counters.*info.value);
  }
  const auto by_service = [&](const char* name, uint64_t Quality::* value, const char* help) {
    out.family(name, true, help);
    for (const Service& service : report.services) {
      out.value(service.quality.*value, metric_label("service_name", service.name));
    }
  };
  by_service("service_samples", &Quality::samples, "CPU samples of a service");
  by_service("service_incomplete_samples", &Quality::incomplete_samples,
             "Those whose stack does not reach its root");
  by_service("service_frames", &Quality::frames, "Frames in a service's samples");
  by_service("service_unnamed_frames", &Quality::unnamed_frames, "Those that have no name");
  out.family("service_gaps", false, "Reasons why a type cannot be collected from a service");
  for (const Service& service : report.services) {
    if (service.gaps.empty()) continue;
    out.value(service.gaps.size(), metric_label("service_name", service.name));
  }
  return std::move(out.text);
}

}  // namespace wick::status
