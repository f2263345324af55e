#include "agent/window_queue.hpp"

namespace wick::agent {
namespace {

// An agent that is later than this was paused or starved.
constexpr Duration longest_lateness = std::chrono::seconds(1);
// Two clocks are read a moment apart, so a smaller change is no step of the wall clock.
constexpr Duration least_clock_step = std::chrono::milliseconds(20);

}  // namespace

void WindowQueue::begin(SampleTime time) {
  begins_ = due_ = awake_at_ = time;
  open_ = &add(time, time + interval_);
}

void WindowQueue::set_interval(Duration interval) {
  interval_ = interval;
  const auto next = windows_.upper_bound(open_->start);
  open_->end =
      std::min(open_->start + interval, next == windows_.end() ? SampleTime::max() : next->first);
}

HeldWindow& WindowQueue::add(SampleTime start, SampleTime end) {
  const Duration to_wall = wall_now().time_since_epoch() - SampleClock::now().time_since_epoch();
  if (std::chrono::abs(to_wall - to_wall_) > least_clock_step) to_wall_ = to_wall;
  HeldWindow& window = windows_[start];
  window.start = start;
  window.end = end;
  window.number = ++numbers_;
  window.raw.start = WallTime(start.time_since_epoch() + to_wall_);
  return window;
}

// For a time that is not before every window.
HeldWindow& WindowQueue::cell_at(SampleTime time) {
  const auto next = windows_.upper_bound(time);
  HeldWindow& before = std::prev(next)->second;
  if (time < before.end) return before;
  const SampleTime start = time - (time - before.end) % interval_;
  return add(start,
             std::min(start + interval_, next == windows_.end() ? SampleTime::max() : next->first));
}

HeldWindow* WindowQueue::at(SampleTime time) {
  if (!keeps_time_ || (time >= open_->start && time < open_->end)) return open_;
  if (time >= open_->end) return windows_.size() < max_windows ? &cell_at(time) : nullptr;
  const auto next = windows_.upper_bound(time);
  if (next != windows_.begin() && time < std::prev(next)->second.end)
    return &std::prev(next)->second;
  return time >= open_->start - longest_lateness ? open_ : nullptr;
}

void WindowQueue::note_awake(SampleTime now) {
  if (!keeps_time_ || open_ == nullptr) return;
  const SampleTime expected = std::max(open_->end, std::exchange(awake_at_, now));
  was_paused_ |= now > expected + longest_lateness;
  if (was_paused_) return;
  // A window that passed during a short delay was idle, not missed.
  for (SampleTime time = expected; time <= now; time += interval_) at(time);
}

void WindowQueue::begin_closing(SampleTime now, bool early) {
  now = std::max(now, open_->start + Duration(1));
  if (!keeps_time_) {
    const SampleTime planned = std::exchange(open_->end, now);
    add(now, now < planned ? planned : now + interval_ - (now - planned) % interval_);
  } else if (HeldWindow& current = cell_at(now); early && current.start < now) {
    add(now, std::exchange(current.end, now));
  }
  due_ = cell_at(now).start;
  if (early) early_end_ = now;
}

void WindowQueue::finish_closing() {
  open_ = &windows_.at(due_);
  early_end_.reset();
  // A pause that began while the probes were read is yet to be dealt with.
  was_paused_ = was_paused_ && SampleClock::now() > open_->end + longest_lateness;
}

HeldWindow* WindowQueue::oldest_closed() {
  HeldWindow& oldest = windows_.begin()->second;
  return &oldest == open_ ? nullptr : &oldest;
}

HeldWindow* WindowQueue::newest_closed() {
  return oldest_closed() == nullptr ? nullptr : &std::prev(windows_.find(open_->start))->second;
}

}  // namespace wick::agent
