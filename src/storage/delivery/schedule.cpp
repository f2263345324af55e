#include "delivery/schedule.hpp"

#include <algorithm>

#include "pyroscope/limits.hpp"

namespace wick::delivery {
namespace {

using namespace std::chrono_literals;
using history::Parked;
using history::Waiting;

// Pyroscope 2 holds each push until its next flush, twice a second. A full round in each is 72% of
// a tenant's default rate.
constexpr Duration full_round_time = 500ms;
constexpr Duration min_backlog_pause = 100ms;
constexpr size_t max_windows_in_round = 8;

constexpr Duration longest_queue = 1250ms;
constexpr size_t least_backlog_profiles = 50;
constexpr size_t most_backlog_profiles = 1600;

constexpr Duration max_retry_after = 15min;

Duration time_to_send(size_t bytes, size_t round_bytes) {
  return full_round_time * static_cast<int64_t>(bytes) / static_cast<int64_t>(round_bytes);
}

// Of the windows parked for their time, the one that the server is likeliest to take.
const Waiting* nearest_parked(std::span<const Waiting> waiting, Parked reason) {
  const Waiting* nearest = nullptr;
  for (const Waiting& window : waiting) {
    if (window.parked != reason) continue;
    if (nearest == nullptr || (window.start > nearest->start) == (reason == Parked::TooOld)) {
      nearest = &window;
    }
  }
  return nearest;
}

}  // namespace

SteadyTime Schedule::earliest(const Waiting& window, Kind kind, SteadyTime now, bool hurry) {
  SteadyTime at = std::max(now, any_after_);
  if (const auto found = deferred_.find(window.id); found != deferred_.end()) {
    at = std::max(at, found->second);
  }
  if (hurry) return at;
  at = std::max(at, retry_after_);
  if (kind != Kind::Fresh) at = std::max(at, backlog_after_);
  return kind == Kind::Probe ? std::max(at, probe_at_[window.parked]) : at;
}

std::optional<Schedule::Turn> Schedule::next(std::span<const Waiting> waiting,
                                             history::WindowId fresh, SteadyTime now, bool hurry) {
  if (hurry && !std::exchange(has_hurried_, true)) deferred_.clear();
  std::erase_if(deferred_, [now](const auto& each) { return each.second <= now; });
  std::optional<Turn> best;
  const auto consider = [&](const Waiting& window, Kind kind) {
    const SteadyTime at = earliest(window, kind, now, hurry);
    if (!best || at < best->at) best = {kind, at, {window}};
  };
  std::vector<Waiting> backlog;
  for (const Waiting& window : waiting) {
    if (window.parked != Parked::No) continue;
    if (window.id == fresh) {
      consider(window, Kind::Fresh);
    } else {
      backlog.push_back(window);
    }
  }
  // The hour is counted from the window that was written last, as this host's clock may be wrong.
  if (!waiting.empty())
    newest_ = std::max(newest_, std::pair(waiting.back().id, waiting.back().start));
  const WallTime hour_ago = newest_.second - pyroscope::limits::profile_age;
  std::ranges::stable_sort(backlog, {}, [hour_ago](const Waiting& window) {
    return std::pair(window.start < hour_ago, abs(window.start - hour_ago));
  });
  for (const Waiting& window : backlog) consider(window, Kind::Backlog);
  for (const Parked reason : {Parked::TooOld, Parked::TooNew}) {
    const Waiting* window = nearest_parked(waiting, reason);
    if (window != nullptr && !hurry) consider(*window, Kind::Probe);
  }
  if (!best || best->kind != Kind::Backlog) return best;
  best->windows.clear();
  for (const Waiting& window : backlog) {
    if (earliest(window, Kind::Backlog, now, hurry) == best->at) best->windows.push_back(window);
    if (best->windows.size() == max_windows_in_round) break;
  }
  return best;
}

// By default v2 storage takes 100 profiles into a flush, from all its clients together, and queues
// the rest. A backlog must not make that queue long for them.
void Schedule::fit_to_queue(const RoundResult& round, Duration elapsed) {
  quickest_round_ = std::min(quickest_round_, elapsed);
  const Duration queued = elapsed - quickest_round_;
  if (round.is_fresh) return;
  if (queued > longest_queue) {
    backlog_profiles_ = std::max(least_backlog_profiles, backlog_profiles_ / 2);
  } else if (queued < longest_queue * 2 / 5 && round.profiles >= backlog_profiles_) {
    backlog_profiles_ = std::min(most_backlog_profiles, backlog_profiles_ * 2);
  }
}

void Schedule::record(const RoundResult& round, SteadyTime now) {
  any_after_ = round.began + time_to_send(round.bytes, most_round_bytes);
  if (round.retry_after > Duration::zero()) {
    any_after_ = std::max(any_after_, now + std::min(round.retry_after, max_retry_after));
  }
  const Duration pause = std::max(round.is_fresh ? Duration() : min_backlog_pause,
                                  time_to_send(round.bytes, round_bytes_));
  backlog_after_ = std::max(backlog_after_, round.began + pause);
  if (round.answered > 0) {
    failed_rounds_ = 0;
    fit_to_queue(round, now - round.began);
  }
  if (round.is_outage) retry_after_ = now + backoff_.after(++failed_rounds_, random_);
  if (round.is_throttled) {
    retry_after_ = std::max(retry_after_, now + backoff_.after(1, random_));
    backlog_after_ = std::max(backlog_after_, now + backoff_.after(++throttled_rounds_, random_));
  } else if (round.answered > 0) {
    throttled_rounds_ = 0;
    round_bytes_ = std::min(most_round_bytes, round_bytes_ + round_bytes_ / 8);
  }
  // The server gives one answer for a request over its burst size and for a tenant over its rate,
  // and less at a time helps with both.
  if (round.is_over_rate) {
    round_bytes_ = std::max(least_round_bytes,
                            std::clamp(round.bytes / 2, round_bytes_ / 4, round_bytes_ / 2));
  }
}

}  // namespace wick::delivery
