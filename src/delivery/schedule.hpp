// Decides what to send next and when: the fresh window, then the backlog from its oldest end, which
// the server will refuse first. Reads no clock. One thread. Remembers only windows that are
// pending.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "delivery/retry.hpp"
#include "history/store.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

// The requests of one window that were sent together, and how they ended.
struct Round {
  struct Setback {
    size_t profile = 0;
    pyroscope::Reply reply;
  };

  history::WindowId window = 0;
  size_t bytes = 0;
  size_t answered = 0;  // accepted or refused: either way the server works
  std::vector<Setback> setbacks;
};

class Schedule {
 public:
  struct Turn {
    history::WindowId window = 0;
    SteadyTime at;
  };
  struct Outcome {
    const pyroscope::Reply* outage = nullptr;  // into the round, if the server seems to be down
    std::vector<const Round::Setback*> hopeless;
  };

  // A request is given up after failing this often while others were answered. No outage, however
  // long, counts.
  static constexpr uint32_t max_strikes = 16;

  Schedule(Backoff backoff, uint32_t seed) : backoff_(backoff), random_(seed) {}

  // With `hurry`, waits only as the server asks and as its rate limit needs.
  std::optional<Turn> next(std::span<const history::WindowId> pending, history::WindowId fresh,
                           SteadyTime now, bool hurry);

  // The profiles to send, those that failed least first. While the server is down, just one.
  std::vector<size_t> profiles(history::WindowId window,
                               std::span<const history::Progress> progress) const;

  Outcome record(const Round& round, SteadyTime now);

  // A request of this profile was answered, so its next one starts with a clean record.
  void forgive(history::WindowId window, size_t profile);

 private:
  struct Attempts {
    uint32_t failures = 0;
    uint32_t strikes = 0;
    uint64_t answered_then = 0;
  };
  struct Trouble {
    std::map<size_t, Attempts> profiles;
    SteadyTime not_before;
  };

  Backoff backoff_;
  std::minstd_rand random_;
  std::map<history::WindowId, Trouble> troubles_;
  uint64_t answered_ = 0;
  uint32_t failed_rounds_ = 0;
  SteadyTime any_after_;
  SteadyTime retry_after_;
  SteadyTime backlog_after_;
};

}  // namespace wick::delivery
