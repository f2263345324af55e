// Parks the windows that the server refuses for their time, and brings them back. One thread.
// Remembers only windows that wait.
#pragma once

#include <deque>
#include <map>

#include "delivery/open_window.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

class Parking {
 public:
  Parking(history::Outbox& outbox, std::string destination)
      : outbox_(outbox), destination_(std::move(destination)) {}

  // The outbox's windows, with the times that they will be sent with. A parked one whose time came
  // from a clock that has since been corrected is moved by as much, and brought back.
  std::vector<history::Waiting> waiting();
  Duration shift_of(history::WindowId window) const;

  // Parks it, and every other that the same answer rules out. Returns why.
  history::Parked refused(const OpenWindow& window, const pyroscope::Reply& reply);
  // If it was parked, the server's limit has moved, and the others may pass too.
  void passed(const OpenWindow& window);

 private:
  bool is_good(Duration clock) const;

  history::Outbox& outbox_;
  std::string destination_;
  std::map<history::WindowId, Duration> shifts_;
  std::deque<Duration> good_clocks_;  // the latest settings whose times the server has taken
  WallTime newest_passed_;
};

}  // namespace wick::delivery
