#include "delivery/failures.hpp"

#include <algorithm>

namespace wick::delivery {

Failures::Blame Failures::record(Key key, pyroscope::Verdict verdict, SteadyTime now) {
  Attempts& attempts = attempts_.try_emplace(key, Attempts{answered_before_}).first->second;
  ++attempts.failures;
  const bool singled_out = std::exchange(attempts.answered_then, answered_) < answered_;
  const bool throttled = pyroscope::is_throttling(verdict);
  if (singled_out && !throttled && ++attempts.strikes >= max_strikes) return Blame::GiveUp;
  attempts.was_singled_out |= singled_out;
  const bool own_fault =
      attempts.was_singled_out && (throttled || verdict == pyroscope::Verdict::Faulted);
  // Longer than the common wait, so that others get a turn.
  if (own_fault || singled_out) {
    attempts.not_before = now + backoff_.after(attempts.failures + 1, random_);
  }
  return own_fault ? Blame::Profile : Blame::Server;
}

void Failures::keep_only(std::span<const history::Waiting> waiting) {
  std::erase_if(attempts_, [waiting](const auto& each) {
    return !std::ranges::binary_search(waiting, each.first.first, {}, &history::Waiting::id);
  });
}

uint32_t Failures::count(Key key) const {
  const auto found = attempts_.find(key);
  return found == attempts_.end() ? 0 : found->second.failures;
}

SteadyTime Failures::not_before(Key key) const {
  const auto found = attempts_.find(key);
  return found == attempts_.end() ? SteadyTime() : found->second.not_before;
}

}  // namespace wick::delivery
