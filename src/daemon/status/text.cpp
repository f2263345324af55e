#include "status/text.hpp"

#include <fmt/format.h>

#include <ranges>

#include "base/text.hpp"
#include "terminal/width.hpp"

namespace wick::status {
namespace {

constexpr std::string_view green = "32";
constexpr size_t severity_columns = 9;

std::string time_ago(const std::optional<WallTime>& then, WallTime now) {
  using namespace std::chrono;
  if (!then) return "never";
  const Duration ago = std::max(now - *then, Duration::zero());
  if (ago < minutes(2)) return fmt::format("{}s ago", ago / seconds(1));
  return format_duration(floor<minutes>(ago)) + " ago";
}

std::string service_table(const Report& report, size_t top, const Terminal& terminal) {
  std::string text =
      paint(terminal, ink::dim, " CORES   WHOLE   NAMED  ACCEPTED   RUNTIME  SERVICE") + "\n";
  for (const Service& service : report.services | std::views::take(top)) {
    // Both are of CPU samples.
    const auto share = [&](double percent) {
      return service.quality.samples == 0 ? "-" : fmt::format("{:.1f}%", percent);
    };
    std::string label = service.name;
    if (!service.types.empty() && service.types != std::set<TypeName>{ProfileType::Cpu}) {
      label += fmt::format(" · {}", fmt::join(texts_of(service.types), ", "));
    }
    const std::string figures =
        fmt::format("{:6.2f}  {:>6}  {:>6}  {:9}  {:7}  ", service.cores,
                    share(service.quality.whole_percent()), share(service.quality.named_percent()),
                    report.server.empty() ? "-" : time_ago(service.last_accepted, report.now),
                    service.runtime.empty() ? "native" : printable(service.runtime));
    text += figures + fit(terminal, label, figures.size()) + "\n";
  }
  if (report.services.size() > top) {
    text += fmt::format("and {} more; --top shows them\n", report.services.size() - top);
  }
  return text;
}

std::string gaps_text(const Report& report, size_t top, const Terminal& terminal) {
  std::vector<Finding> gaps;
  for (const Service& service : report.services) {
    for (const Gap& gap : service.gaps) gaps.push_back({Severity::Warning, "gap", describe(gap)});
  }
  if (gaps.empty()) return {};
  const size_t shown = std::min(gaps.size(), top);
  return "\n" + findings_text(std::span(gaps).first(shown), terminal) +
         (shown < gaps.size() ? fmt::format("and {} more; --top shows them\n", gaps.size() - shown)
                              : "");
}

}  // namespace

std::string report_text(const Report& report, size_t top, const Terminal& terminal) {
  const std::string state = fmt::format("{}: ", name_of(report.state));
  const bool unhealthy = report.state == State::Unhealthy;
  const std::string_view colour = report.state == State::Healthy ? green : ink::warm;
  std::string text = paint(terminal, unhealthy ? ink::hot : colour, state) +
                     wrapped(report.summary, state.size(), terminal) + "\n";
  const auto row = [&](std::string_view title, const std::string& content) {
    text += fmt::format("{:{}}", title, severity_columns) +
            wrapped(content, severity_columns, terminal);
  };
  const Counters& counters = report.counters;
  row("Agent", fmt::format("wick {} · pid {} · started {}", report.version, report.pid,
                           time_ago(report.started, report.now)));
  row("Samples",
      fmt::format("{} at {} Hz · {} lost · last {} · windows of {}", counters.samples, report.rate,
                  counters.lost_samples, time_ago(report.last_sampled, report.now),
                  format_duration(report.interval)));
  if (counters.degraded_addresses + counters.naming_failures + counters.evicted_tables != 0) {
    row("Detail", fmt::format("addresses not named in full: {} · failed reads of names: {} · "
                              "unwind tables evicted: {}",
                              counters.degraded_addresses, counters.naming_failures,
                              counters.evicted_tables));
  }
  if (!report.server.empty()) {
    row("Server", fmt::format("{} · last accepted {}", report.server,
                              time_ago(report.last_accepted, report.now)));
    row("Pushes", fmt::format("{} accepted · {} failed · {} refused", counters.accepted_requests,
                              counters.failed_requests, counters.refused_requests));
  }
  const std::string reach = report.history_start
                                ? fmt::format("back to {} ({})", format_utc(*report.history_start),
                                              time_ago(report.history_start, report.now))
                                : "empty";
  row("History",
      fmt::format("{} · {:.1f} MiB · windows waiting: {}, parked: {}, dropped: {}", reach,
                  static_cast<double>(counters.history_bytes) / (1 << 20), counters.pending_windows,
                  counters.parked_windows, counters.dropped_windows));
  if (!report.findings.empty()) text += "\n" + findings_text(report.findings, terminal);
  text += gaps_text(report, top, terminal);
  if (!report.services.empty()) text += "\n" + service_table(report, top, terminal);
  return text;
}

std::string findings_text(std::span<const Finding> findings, const Terminal& terminal) {
  constexpr std::array<std::pair<const char*, std::string_view>, 3> titles = {
      {{"ok", green}, {"warning", ink::warm}, {"PROBLEM", ink::hot}}};
  std::string text;
  for (const Finding& finding : findings) {
    const auto& [title, colour] = titles.at(static_cast<size_t>(finding.severity));
    text += paint(terminal, colour, fmt::format("{:{}}", title, severity_columns));
    text += wrapped(finding.message, severity_columns, terminal);
    if (finding.fix.empty()) continue;
    text += std::string(severity_columns, ' ') + "→ ";
    text += wrapped(finding.fix, severity_columns + 2, terminal);
  }
  return text;
}

}  // namespace wick::status
