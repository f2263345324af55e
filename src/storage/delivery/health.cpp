#include "delivery/health.hpp"

#include "base/log.hpp"
#include "pyroscope/limits.hpp"

namespace wick::delivery {
namespace {

constexpr Duration between_like_lines = std::chrono::minutes(1);
// A limit lasts until someone raises it, and status shows it meanwhile.
constexpr Duration between_limit_lines = std::chrono::hours(1);
constexpr Duration age_warning = Duration(pyroscope::limits::profile_age) * 3 / 4;

bool line_is_due(SteadyTime& next, SteadyTime now, Duration between = between_like_lines) {
  if (now < next) return false;
  next = now + between;
  return true;
}

}  // namespace

void Health::set_server(const std::string& url) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(stats_.server, url) == url) return;
  stats_.last_accepted = stats_.outage_since = std::nullopt;
  stats_.refused_at = stats_.throttled_at = std::nullopt;
  stats_.newest_refusal.reset();
  next_limit_line_.clear();
  accepted_at_.clear();
  outage_.reset();
  next_outage_line_ = next_refusal_line_ = {};
}

void Health::accepted(uint64_t window, const std::string& service, size_t bytes) {
  const std::lock_guard lock(mutex_);
  ++stats_.accepted_requests;
  stats_.accepted_bytes += bytes;
  stats_.last_accepted = wall_now();
  accepted_at_.insert(service, *stats_.last_accepted);
  if (window < newest_answered_) return;
  newest_answered_ = window;
  stats_.newest_refusal.reset();
}

void Health::failed(const pyroscope::Reply& reply, size_t profiles, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  stats_.failed_requests += profiles;
  stats_.last_problem = reply.problem;
  if (!pyroscope::is_throttling(reply.verdict)) return;
  stats_.throttled_at = now;
  stats_.last_throttling = reply.problem;
  if (reply.verdict == pyroscope::Verdict::RateLimited &&
      line_is_due(next_limit_line_[reply.verdict], now, between_limit_lines)) {
    log::warning("{} throttles pushes, so they go in smaller pieces and more slowly: {}",
                 stats_.server, reply.problem);
  }
}

void Health::parked(uint64_t window, const pyroscope::Reply& reply, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  const bool for_time = reply.verdict == pyroscope::Verdict::OutOfWindow;
  ++stats_.failed_requests;
  stats_.last_problem = (for_time ? stats_.last_out_of_window : stats_.last_limit) = reply.problem;
  note_refusal(window, reply);
  if (!line_is_due(next_limit_line_[reply.verdict], now, between_limit_lines)) return;
  log::warning("{} turns away some {}, which wait in history: {}", stats_.server,
               for_time ? "windows" : "series", reply.problem);
}

void Health::note_refusal(uint64_t window, const pyroscope::Reply& reply) {
  if (window <= newest_answered_) return;
  newest_answered_ = window;
  stats_.newest_refusal = reply;
}

void Health::refused(uint64_t window, std::string_view service, std::string_view problem,
                     SteadyTime now) {
  const std::lock_guard lock(mutex_);
  ++stats_.refused_requests;
  stats_.last_problem = stats_.last_refusal = problem;
  stats_.refused_at = now;
  note_refusal(window, {.verdict = pyroscope::Verdict::Refused, .problem = std::string(problem)});
  if (!line_is_due(next_refusal_line_, now)) return;
  log::warning("{} refused a profile of {}, which stays in local history ({} so far): {}",
               stats_.server, service, stats_.refused_requests, problem);
}

void Health::unreadable(const Error& error, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  ++stats_.unreadable_windows;
  if (line_is_due(next_unreadable_line_, now)) log::warning("not pushing {}", error.message);
}

void Health::down(const pyroscope::Reply& reply, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  stats_.last_problem = reply.problem;
  stats_.is_throttled_out = pyroscope::is_throttling(reply.verdict);
  if (!outage_) {
    outage_ = Outage{now};
    stats_.outage_since = wall_now();
  }
  // A server that is back and turns us away needs someone to act, so that is news.
  const bool settings = reply.verdict == pyroscope::Verdict::Misconfigured;
  if (outage_->announced ? settings && !outage_->blamed_on_settings
                         : line_is_due(next_outage_line_, now)) {
    log::warning("cannot push to {}, so profiles wait in history: {}", stats_.server,
                 reply.problem);
    outage_->announced = true;
    outage_->blamed_on_settings = settings;
  }
  if (now - outage_->since >= age_warning && !std::exchange(outage_->warned_of_age, true)) {
    log::warning(
        "no push for {}: by default Pyroscope refuses profiles older than {}; raise its "
        "reject_older_than to get the whole backlog, which is parked in history until then",
        format_duration(age_warning), format_duration(pyroscope::limits::profile_age));
  }
}

void Health::up(SteadyTime now) {
  const std::lock_guard lock(mutex_);
  if (outage_ && outage_->announced) {
    log::info("pushing to {} again, after {}", stats_.server,
              format_duration(std::chrono::ceil<std::chrono::seconds>(now - outage_->since)));
  }
  outage_.reset();
  stats_.outage_since.reset();
}

UploadStats Health::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

std::optional<WallTime> Health::last_accepted(const std::string& service) const {
  const std::lock_guard lock(mutex_);
  const WallTime* found = accepted_at_.find(service);
  return found == nullptr ? std::nullopt : std::optional(*found);
}

}  // namespace wick::delivery
