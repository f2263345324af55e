// The windows that the collector holds, and which of them a moment belongs to. They lie on a fixed
// grid, so samples that are read late still count at their own time, and where an agent that was
// paused has no samples there is no window. The collector's thread. At most 4,096 windows.
#pragma once

#include <cmath>
#include <map>

#include "agent/service_versions.hpp"

namespace wick::agent {

using sampler::SampleClock;
using sampler::SampleTime;

// What a process gave while the rules could not tell whether to keep it.
struct Withheld {
  StackCounts counts;
  std::set<std::pair<ProfileType, std::string>> gaps;
};

struct HeldWindow {
  SampleTime start;
  SampleTime end;
  uint64_t number = 0;
  size_t bytes = 0;
  RawWindow raw;
  std::vector<Member> members;
  std::unordered_map<std::shared_ptr<Process>, Withheld> withheld;
};

class WindowQueue {
 public:
  static constexpr size_t max_windows = 4096;

  // Without `keeps_time`, as for a recording, one window takes everything until it is closed.
  WindowQueue(Duration interval, bool keeps_time) : interval_(interval), keeps_time_(keeps_time) {}

  // Nothing counts from before the one or after the other, so two queues can share a moment.
  void begin(SampleTime time);
  void end(SampleTime time) { ends_ = time; }
  bool has_begun() const { return open_ != nullptr; }
  bool counts(SampleTime time) const { return time >= begins_ && time < ends_; }

  // From the next window on. Call it between windows.
  void set_interval(Duration interval);

  // The oldest that is not closed.
  HeldWindow& open() { return *open_; }

  // Null if that window has been taken long since, or there are too many.
  HeldWindow* at(SampleTime time);

  // Calls `visit(window, part)` for each window's part of a value that built up until `time`.
  template <typename Visit>
  void spread(SampleTime time, Duration length, int64_t value, Visit visit);

  // The collector is running. If it has not been, what probes read now is of no one window.
  void note_awake(SampleTime now);
  bool was_paused() const { return was_paused_; }

  // Closing takes two steps, between which the probes give their part. The first chooses the
  // windows that are over by `now`, or with `early` all up to that moment.
  void begin_closing(SampleTime now, bool early);
  void finish_closing();
  std::optional<SampleTime> early_end() const { return early_end_; }
  template <typename Visit>
  void for_each_closing(Visit visit);

  // Null if none is closed.
  HeldWindow* oldest_closed();
  HeldWindow* newest_closed();
  void erase(const HeldWindow& window) { windows_.erase(SampleTime(window.start)); }
  size_t size() const { return windows_.size(); }

 private:
  HeldWindow& add(SampleTime start, SampleTime end);
  HeldWindow& cell_at(SampleTime time);

  Duration interval_;
  bool keeps_time_;
  SampleTime begins_ = SampleTime::max();
  SampleTime ends_ = SampleTime::max();
  std::map<SampleTime, HeldWindow> windows_;  // by start
  HeldWindow* open_ = nullptr;
  SampleTime due_;  // those that start before it are closed or closing
  std::optional<SampleTime> early_end_;
  SampleTime awake_at_;
  bool was_paused_ = false;
  Duration to_wall_{};
  uint64_t numbers_ = 0;
};

template <typename Visit>
void WindowQueue::spread(SampleTime time, Duration length, int64_t value, Visit visit) {
  const SampleTime from = std::max(time - length, begins_);
  const SampleTime to = std::min(time, ends_);
  if (to <= from) return;
  const auto part = [&](Duration within) {
    return std::llround(static_cast<double>(value) * (static_cast<double>(within.count()) /
                                                      static_cast<double>(length.count())));
  };
  // Probes are read a moment after a window's end, and brief waits only when they are over.
  const Duration slack = std::max<Duration>(interval_ / 100, std::chrono::milliseconds(20));
  if (!keeps_time_ || (from >= open_->start - slack && to <= open_->end + slack)) {
    return visit(*open_, part(to - from));
  }
  at(to);
  auto each = windows_.upper_bound(std::max(from, open_->start));
  for (--each; each != windows_.end() && each->first - slack < to; ++each) {
    HeldWindow& window = each->second;
    const SampleTime start = &window == open_ ? window.start - slack : window.start;
    const Duration within = std::min(to, window.end) - std::max(from, start);
    if (within > Duration::zero()) visit(window, part(within));
  }
}

template <typename Visit>
void WindowQueue::for_each_closing(Visit visit) {
  for (auto each = windows_.find(open_->start); each->first < due_; ++each) visit(each->second);
}

}  // namespace wick::agent
