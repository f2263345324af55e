// What the server has said of each series. One thread; reads no clock. Remembers 16,384 that it
// takes, and those that it turns away for as long as a window of theirs waits.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/lru.hpp"
#include "delivery/open_window.hpp"

namespace wick::delivery {

class Admission {
 public:
  explicit Admission(Duration probe) : probe_(probe) {}

  // Only these share a request, since a failed request does not say whose fault it was.
  bool is_admitted(SeriesKey series) { return admitted_.find(series) != nullptr; }
  void admit(SeriesKey series);
  void distrust(SeriesKey series) { admitted_.erase(series); }

  // A series that a limit turns away is tried once in each probing interval.
  void hold(SeriesKey series, history::WindowId window, SteadyTime now);
  // Notes that this window has to wait for it.
  bool holds_back(SeriesKey series, history::WindowId window);

  // The windows parked by a limit that should be tried now.
  std::vector<history::WindowId> wake(std::span<const history::Waiting> waiting, SteadyTime now);
  std::optional<SteadyTime> next_probe() const;

 private:
  struct Hold {
    history::WindowId first = 0;
    history::WindowId last = 0;
    bool may_try = false;

    void add(history::WindowId window);
  };

  void free_windows(const Hold& hold);

  Duration probe_;
  Lru<SeriesKey, bool> admitted_{16'384};
  std::map<SeriesKey, Hold> held_;
  std::optional<Hold> freed_;  // spans the windows of those that were let in since the last wake
  SteadyTime probe_at_;
};

}  // namespace wick::delivery
