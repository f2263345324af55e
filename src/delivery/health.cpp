#include "delivery/health.hpp"

#include "base/log.hpp"
#include "pyroscope/limits.hpp"

namespace wick::delivery {
namespace {

constexpr Duration between_like_lines = std::chrono::minutes(1);
constexpr Duration age_warning = Duration(pyroscope::limits::profile_age) * 3 / 4;

bool line_is_due(SteadyTime& next, SteadyTime now) {
  if (now < next) return false;
  next = now + between_like_lines;
  return true;
}

}  // namespace

void Health::accepted(size_t bytes) {
  const std::lock_guard lock(mutex_);
  ++stats_.accepted_requests;
  stats_.accepted_bytes += bytes;
  stats_.last_accepted = wall_now();
}

void Health::failed(const pyroscope::Reply& reply) {
  const std::lock_guard lock(mutex_);
  ++stats_.failed_requests;
  stats_.last_problem = reply.problem;
}

void Health::refused(std::string_view service, std::string_view problem, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  ++stats_.refused_requests;
  stats_.last_problem = problem;
  if (!line_is_due(next_refusal_line_, now)) return;
  log::warning("{} refused a profile of {}, which stays in local history ({} so far): {}", url_,
               service, stats_.refused_requests, problem);
}

void Health::unreadable(const Error& error, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  ++stats_.unreadable_windows;
  if (line_is_due(next_unreadable_line_, now)) log::warning("not pushing {}", error.message);
}

void Health::down(const pyroscope::Reply& reply, SteadyTime now) {
  const std::lock_guard lock(mutex_);
  if (!outage_) {
    outage_ = Outage{now};
    stats_.outage_since = wall_now();
  }
  // A server that is back and turns us away needs someone to act, so that is news.
  const bool settings = reply.verdict == pyroscope::Verdict::Misconfigured;
  if (outage_->announced ? settings && !outage_->blamed_on_settings
                         : line_is_due(next_outage_line_, now)) {
    log::warning("cannot push to {}, so profiles wait in history: {}", url_, reply.problem);
    outage_->announced = true;
    outage_->blamed_on_settings = settings;
  }
  if (now - outage_->since >= age_warning && !std::exchange(outage_->warned_of_age, true)) {
    log::warning(
        "no push for {}: by default Pyroscope refuses profiles older than {}; raise its "
        "reject_older_than to get the whole backlog, which `wick get` can export either way",
        format_duration(age_warning), format_duration(pyroscope::limits::profile_age));
  }
}

void Health::up(SteadyTime now) {
  const std::lock_guard lock(mutex_);
  if (outage_ && outage_->announced) {
    log::info("pushing to {} again, after {}", url_, format_duration(now - outage_->since));
  }
  outage_.reset();
  stats_.outage_since.reset();
}

UploadStats Health::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace wick::delivery
