#include "delivery/schedule.hpp"

#include <algorithm>

#include "http/client.hpp"

namespace wick::delivery {
namespace {

using namespace std::chrono_literals;

// Pyroscope 2 holds each push until its next flush, twice a second. One request at a time would
// fall behind on a host with thirty services.
constexpr size_t max_requests_at_once = 16;
// Each type of each service is a request, and at the usual pace 480 would take a whole window.
constexpr size_t crowded_window = 128;
constexpr size_t max_requests_when_crowded = http::max_kept_connections;

// The server's default is 4 MiB/s for a whole tenant.
constexpr int64_t fresh_bytes_per_second = 2 << 20;
constexpr int64_t backlog_bytes_per_second = 512 << 10;
constexpr Duration min_backlog_pause = 100ms;

constexpr Duration max_retry_after = 15min;

Duration time_to_send(size_t bytes, int64_t bytes_per_second) {
  return Duration(1s) * static_cast<int64_t>(bytes) / bytes_per_second;
}

}  // namespace

std::optional<Schedule::Turn> Schedule::next(std::span<const history::WindowId> pending,
                                             history::WindowId fresh, SteadyTime now, bool hurry) {
  std::erase_if(troubles_, [pending](const auto& trouble) {
    return !std::ranges::binary_search(pending, trouble.first);
  });
  std::optional<Turn> best;
  for (const history::WindowId window : pending) {
    SteadyTime at = std::max(now, any_after_);
    if (!hurry) {
      at = std::max(at, retry_after_);
      if (window != fresh) at = std::max(at, backlog_after_);
      if (const auto found = troubles_.find(window); found != troubles_.end()) {
        at = std::max(at, found->second.not_before);
      }
    }
    if (!best || at < best->at || (at == best->at && window == fresh)) best = {window, at};
  }
  return best;
}

std::vector<size_t> Schedule::profiles(history::WindowId window,
                                       std::span<const history::Progress> progress) const {
  std::vector<size_t> waiting;
  for (size_t i = 0; i < progress.size(); ++i) {
    if (!progress[i].done()) waiting.push_back(i);
  }
  if (const auto trouble = troubles_.find(window); trouble != troubles_.end()) {
    std::ranges::sort(waiting, {}, [&tried = trouble->second.profiles](size_t profile) {
      return std::pair(tried.contains(profile) ? tried.at(profile).failures : 0, profile);
    });
  }
  const size_t at_once =
      waiting.size() > crowded_window ? max_requests_when_crowded : max_requests_at_once;
  waiting.resize(std::min(waiting.size(), failed_rounds_ > 0 ? 1 : at_once));
  return waiting;
}

Schedule::Outcome Schedule::record(const Round& round, SteadyTime now) {
  const uint64_t answered_before = std::exchange(answered_, answered_ + round.answered);
  any_after_ = now + time_to_send(round.bytes, fresh_bytes_per_second);
  backlog_after_ =
      now + std::max(min_backlog_pause, time_to_send(round.bytes, backlog_bytes_per_second));
  if (round.answered > 0) failed_rounds_ = 0;

  Outcome outcome;
  for (const Round::Setback& setback : round.setbacks) {
    Trouble& trouble = troubles_[round.window];
    Attempts& attempts =
        trouble.profiles.try_emplace(setback.profile, Attempts{.answered_then = answered_before})
            .first->second;
    ++attempts.failures;
    const bool singled_out = std::exchange(attempts.answered_then, answered_) < answered_;
    if (singled_out && ++attempts.strikes >= max_strikes) outcome.hopeless.push_back(&setback);

    const bool own_fault =
        attempts.strikes > 0 && setback.reply.verdict == pyroscope::Verdict::Faulted;
    if (!own_fault) outcome.outage = &setback.reply;
    // Longer than the common wait, so that other windows get a turn.
    if (own_fault || singled_out) {
      trouble.not_before = now + backoff_.after(attempts.failures + 1, random_);
    }
    any_after_ = std::max(any_after_, now + std::min(setback.reply.retry_after, max_retry_after));
  }
  if (outcome.outage != nullptr) retry_after_ = now + backoff_.after(++failed_rounds_, random_);
  return outcome;
}

void Schedule::forgive(history::WindowId window, size_t profile) {
  if (const auto trouble = troubles_.find(window); trouble != troubles_.end()) {
    trouble->second.profiles.erase(profile);
  }
}

}  // namespace wick::delivery
