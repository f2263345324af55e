#include "status/monitor.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "profile/gap_summary.hpp"

namespace wick::status {
namespace {

uint64_t answered_requests(const delivery::DeliveryStats& stats) {
  return stats.upload.accepted_requests + stats.upload.refused_requests;
}

uint64_t undelivered_windows(const delivery::DeliveryStats& stats) {
  return stats.history.dropped_windows + stats.upload.unreadable_windows + stats.oversized_windows;
}

}  // namespace

void Monitor::Watched::set(uint64_t now_count, SteadyTime now) {
  if (std::exchange(count, now_count) < now_count) grew_at = now;
}

void Monitor::set_pace(uint32_t rate, Duration interval) {
  const std::lock_guard lock(mutex_);
  rate_ = rate;
  interval_ = interval;
}

void Monitor::add(const Window& window) {
  const delivery::DeliveryStats stats = delivery_.stats();
  const SteadyTime now = steady_now();
  const std::lock_guard lock(mutex_);
  ++windows_;
  window_at_ = now;
  dropped_windows_.set(undelivered_windows(stats), now);
  samples_ += services_.add(window, now);
  for (const std::string& news : summarise_gaps(services_.add_gaps(window, now)))
    log::warning("{}", news);
  // Waits and memory count too: an agent that has only those still has something to deliver.
  if (std::ranges::all_of(window.profiles,
                          [](const Profile& each) { return each.samples.empty(); }))
    return;
  sampled_at_ = now;
  last_sampled_ = window.start + window.duration;
  if (stats.upload.server.empty()) return waiting_since_.reset();
  if (!waiting_since_ || answered_then_ != answered_requests(stats)) waiting_since_ = now;
  answered_then_ = answered_requests(stats);
}

void Monitor::add_lost_samples(uint64_t count) {
  const std::lock_guard lock(mutex_);
  lost_samples_.set(lost_samples_.count + count, steady_now());
}

void Monitor::add(const Degradation& more) {
  const std::lock_guard lock(mutex_);
  degradation_.evicted_tables += more.evicted_tables;
  degradation_.degraded_addresses += more.degraded_addresses;
  degradation_.naming_failures += more.naming_failures;
}

void Monitor::add_reload() {
  const std::lock_guard lock(mutex_);
  ++reloads_;
}

void Monitor::set_finding(Finding finding) {
  const std::lock_guard lock(mutex_);
  std::erase_if(findings_, [&](const Finding& old) { return old.check == finding.check; });
  if (finding.severity != Severity::Ok) findings_.push_back(std::move(finding));
}

bool Monitor::is_alive() const {
  const std::lock_guard lock(mutex_);
  return steady_now() - window_at_ <= longest_silence(interval_);
}

Vitals Monitor::vitals() const {
  const SteadyTime now = steady_now();
  const auto ago = [now](const std::optional<SteadyTime>& then) {
    return then ? std::optional(now - *then) : std::nullopt;
  };
  Vitals vitals{.interval = interval_,
                .windows = windows_,
                .since_window = now - window_at_,
                .since_sample = ago(sampled_at_),
                .since_lost_sample = ago(lost_samples_.grew_at),
                .since_dropped_window = ago(dropped_windows_.grew_at),
                .delivery = delivery_.stats(),
                .others = findings_};
  vitals.since_refusal = ago(vitals.delivery.upload.refused_at);
  vitals.since_throttling = ago(vitals.delivery.upload.throttled_at);
  if (vitals.has_server() && answered_then_ == answered_requests(vitals.delivery)) {
    vitals.waiting_for_server = ago(waiting_since_);
  }
  return vitals;
}

Assessment Monitor::verdict() const {
  const std::lock_guard lock(mutex_);
  return assess(vitals());
}

Report Monitor::report() const {
  const std::lock_guard lock(mutex_);
  const Vitals now = vitals();
  Assessment verdict = assess(now);
  const delivery::DeliveryStats& stats = now.delivery;
  Report report{.state = verdict.state,
                .summary = std::move(verdict.summary),
                .version = WICK_VERSION,
                .pid = getpid(),
                .rate = rate_,
                .interval = interval_,
                .server = stats.upload.server,
                .now = wall_now(),
                .started = started_,
                .last_sampled = last_sampled_,
                .last_accepted = stats.upload.last_accepted,
                .history_start = stats.history.oldest,
                .counters = {.windows = windows_,
                             .samples = samples_,
                             .lost_samples = lost_samples_.count,
                             .dropped_windows = undelivered_windows(stats),
                             .accepted_requests = stats.upload.accepted_requests,
                             .accepted_bytes = stats.upload.accepted_bytes,
                             .failed_requests = stats.upload.failed_requests,
                             .refused_requests = stats.upload.refused_requests,
                             .pending_windows = stats.history.pending_windows,
                             .parked_windows = stats.history.all_parked(),
                             .history_bytes = stats.history.disk_bytes,
                             .unwritten_bytes = stats.history.memory_bytes,
                             .memory_bytes = memory_bytes_,
                             .reloads = reloads_,
                             .evicted_tables = degradation_.evicted_tables,
                             .degraded_addresses = degradation_.degraded_addresses,
                             .naming_failures = degradation_.naming_failures},
                .findings = std::move(verdict.findings),
                .services = services_.services()};
  for (Service& service : report.services) {
    service.last_accepted = delivery_.last_accepted(service.name);
  }
  return report;
}

}  // namespace wick::status
