#include "delivery/parking.hpp"

#include <algorithm>

namespace wick::delivery {
namespace {

using history::Parked;

constexpr size_t max_good_clocks = 16;

// Less is the drift that NTP corrects all the time.
bool is_step(Duration change) {
  return abs(change) > std::chrono::minutes(1);
}

}  // namespace

std::vector<history::Waiting> Parking::waiting() {
  std::vector<history::Waiting> windows = outbox_.waiting(destination_);
  std::erase_if(shifts_, [&](const auto& shift) {
    return !std::ranges::binary_search(windows, shift.first, {}, &history::Waiting::id);
  });
  const Duration clock = history::clock_setting();
  std::vector<history::WindowId> moved;
  for (history::Waiting& window : windows) {
    const bool is_misdated = (window.parked == Parked::TooOld || window.parked == Parked::TooNew) &&
                             window.clock && !is_good(*window.clock);
    if (is_misdated && is_step(clock - *window.clock - shift_of(window.id))) {
      shifts_[window.id] = clock - *window.clock;
      window.parked = Parked::No;
      moved.push_back(window.id);
    }
    window.start += shift_of(window.id);
  }
  if (!moved.empty()) outbox_.park(moved, Parked::No);
  return windows;
}

bool Parking::is_good(Duration clock) const {
  return std::ranges::any_of(good_clocks_,
                             [clock](Duration good) { return !is_step(good - clock); });
}

Duration Parking::shift_of(history::WindowId window) const {
  const auto found = shifts_.find(window);
  return found == shifts_.end() ? Duration() : found->second;
}

Parked Parking::refused(const OpenWindow& window, const pyroscope::Reply& reply) {
  const WallTime time = window.waiting().start;
  WallTime earliest = reply.earliest.value_or(WallTime::min());
  // With no times in the answer, one that is older than what has passed is too old.
  if (!reply.earliest && !reply.latest && time < newest_passed_) earliest = time;
  const bool is_new = reply.latest ? time >= *reply.latest : !reply.earliest && time > wall_now();
  std::vector<history::WindowId> too_old;
  std::vector<history::WindowId> too_new;
  (is_new ? too_new : too_old).push_back(window.id());
  for (const history::Waiting& other : waiting()) {
    if (other.start < earliest) too_old.push_back(other.id);
    if (reply.latest && other.start > *reply.latest) too_new.push_back(other.id);
  }
  outbox_.park(too_old, Parked::TooOld);
  outbox_.park(too_new, Parked::TooNew);
  return is_new ? Parked::TooNew : Parked::TooOld;
}

void Parking::passed(const OpenWindow& window) {
  const history::Waiting& passed = window.waiting();
  newest_passed_ = std::max(newest_passed_, passed.start);
  if (passed.clock && window.shift() == Duration() && !is_good(*passed.clock)) {
    good_clocks_.push_back(*passed.clock);
    if (good_clocks_.size() > max_good_clocks) good_clocks_.pop_front();
  }
  if (passed.parked == Parked::No) return;
  std::vector<history::WindowId> alike;
  for (const history::Waiting& other : waiting()) {
    if (other.parked == passed.parked) alike.push_back(other.id);
  }
  outbox_.park(alike, Parked::No);
}

}  // namespace wick::delivery
