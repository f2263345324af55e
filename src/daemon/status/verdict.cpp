#include "status/verdict.hpp"

#include <algorithm>

namespace wick::status {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view throttling_fix =
    "If it lasts, raise the tenant's ingestion_rate_mb and ingestion_burst_size_mb, or the limit "
    "of "
    "a proxy in front. Windows wait in history, and none is given up.";

std::string about(Duration duration) {
  return format_duration(std::chrono::round<std::chrono::seconds>(duration));
}

bool is_recent(const std::optional<Duration>& ago, const Vitals& vitals) {
  return ago && *ago <= std::max<Duration>(5min, 3 * vitals.interval);
}

std::optional<Finding> judge_server(const Vitals& vitals) {
  const delivery::UploadStats& upload = vitals.delivery.upload;
  const uint64_t pending = vitals.delivery.history.pending_windows;
  if (upload.outage_since) {
    return Finding{Severity::Problem, "server",
                   fmt::format("cannot push since {}: {}", format_utc(*upload.outage_since),
                               upload.last_problem),
                   upload.is_throttled_out
                       ? std::string(throttling_fix)
                       : "Bring the server back, or correct the setting and reload. Until then "
                         "windows wait in history."};
  }
  if (const auto& refusal = upload.newest_refusal) {
    return Finding{
        Severity::Problem, "server", "the server refuses new profiles: " + refusal->problem,
        refusal->verdict == pyroscope::Verdict::Refused
            ? "They stay in history, where `wick get` reads them and `wick resend` can send them."
            : "Correct that. Until then they are parked in history, and tried now and then."};
  }
  if (pending > 0 && vitals.waiting_for_server > longest_silence(vitals.interval)) {
    return Finding{
        Severity::Problem, "server",
        fmt::format("the server has answered no push for {}", about(*vitals.waiting_for_server)),
        "Check the server, and that --server-timeout is not too long."};
  }
  if (!is_recent(vitals.since_refusal, vitals)) return std::nullopt;
  return Finding{
      Severity::Warning, "server", "the server refused some profiles: " + upload.last_refusal,
      "They stay in history, where `wick get` reads them and `wick resend` can send them."};
}

void add_held_back(const Vitals& vitals, std::vector<Finding>& findings) {
  using history::Parked;
  const delivery::UploadStats& upload = vitals.delivery.upload;
  const history::StoreStats& store = vitals.delivery.history;
  const auto add = [&](Parked reason, const char* check, std::string_view what,
                       std::string_view why, std::string fix) {
    const auto found = store.parked_windows.find(reason);
    if (found == store.parked_windows.end()) return;
    findings.push_back({Severity::Warning, check,
                        fmt::format("{} window{} parked, {}{}", found->second,
                                    found->second == 1 ? " is" : "s are", what, why),
                        std::move(fix)});
  };
  add(Parked::ByLimit, "series_limit", "as the server turns away some series: ", upload.last_limit,
      "Raise that limit, or send fewer series with an exclusion or a lower --max-series. The other "
      "series arrive, and these follow once there is room.");
  add(Parked::TooOld, "too_old", "as too old for the server: ", upload.last_out_of_window,
      "Raise the server's reject_older_than, and they follow within a minute. They stay until "
      "--history-age or --history-size removes them.");
  add(Parked::TooNew, "too_new", "as ahead of the server's clock: ", upload.last_out_of_window,
      "Correct this host's clock, or the server's.");
  add(Parked::Elsewhere, "other_server", "as taken for ", store.other_destination,
      "They go there when the agent has those settings again. To send them here instead, start or "
      "reload with move-backlog.");
  if (is_recent(vitals.since_throttling, vitals) && !upload.outage_since) {
    findings.push_back({Severity::Warning, "throttled",
                        "the server throttles pushes: " + upload.last_throttling,
                        std::string(throttling_fix)});
  }
}

std::vector<Finding> list_findings(const Vitals& vitals) {
  std::vector<Finding> findings;
  if (vitals.since_window > longest_silence(vitals.interval)) {
    findings.push_back({Severity::Problem, "stalled",
                        fmt::format("no window was completed for {}", about(vitals.since_window)),
                        "Look for a file system that hangs, then restart the agent."});
  }
  if (auto finding = judge_server(vitals)) findings.push_back(std::move(*finding));
  if (vitals.has_server()) add_held_back(vitals, findings);
  if (const auto& error = vitals.delivery.history.disk_error) {
    findings.push_back({vitals.has_server() ? Severity::Warning : Severity::Problem, "history",
                        error->message,
                        "Free some space or make it writable. Until then queries miss new "
                        "windows, and a restart loses those not yet pushed."});
  } else if (vitals.delivery.history.short_of_space) {
    findings.push_back({Severity::Warning, "history",
                        "the disk is nearly full, so each new window replaces the oldest",
                        "Free some space, or lower --history-size."});
  }
  if (is_recent(vitals.since_dropped_window, vitals)) {
    findings.push_back({Severity::Warning, "dropped_windows", "windows were dropped undelivered",
                        "The log says why. To outlast a longer outage, raise --history-size and "
                        "--history-age."});
  }
  if (is_recent(vitals.since_lost_sample, vitals)) {
    findings.push_back({Severity::Warning, "lost_samples",
                        "samples were lost because the agent could not keep up",
                        "Give it more CPU, or lower --rate."});
  }
  findings.insert(findings.end(), vitals.others.begin(), vitals.others.end());
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

std::pair<State, std::string> state_of(const Vitals& vitals, const std::vector<Finding>& findings) {
  if (!findings.empty() && findings.front().severity == Severity::Problem) {
    return {State::Unhealthy, findings.front().message};
  }
  if (vitals.windows == 0) return {State::Starting, "the first window is still open"};
  if (!is_recent(vitals.since_sample, vitals)) {
    return {State::Idle,
            "no recent samples: nothing uses CPU, or the scope or a rule leaves it all out"};
  }
  if (!vitals.has_server())
    return {State::Healthy, "samples are taken and stored; no server is set"};
  if (!vitals.delivery.upload.last_accepted) {
    return {State::Starting, "the server has not yet answered the first push"};
  }
  return {State::Healthy, "samples are taken, and the server accepts them"};
}

}  // namespace

Duration longest_silence(Duration interval) {
  return 2 * interval + 2min;
}

Assessment assess(const Vitals& vitals) {
  Assessment verdict{.findings = list_findings(vitals)};
  std::tie(verdict.state, verdict.summary) = state_of(vitals, verdict.findings);
  return verdict;
}

}  // namespace wick::status
