// Decides which windows go next, when, and how many bytes of them: the fresh one, then the last
// hour from its oldest end, which the server will refuse first, then what is older from its newest.
// Reads no clock. One thread. Remembers only windows that wait.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "delivery/retry.hpp"
#include "history/outbox.hpp"

namespace wick::delivery {

// How the requests that were sent together ended.
struct RoundResult {
  SteadyTime began;
  bool is_fresh = false;
  size_t bytes = 0;  // that reached the server
  size_t profiles = 0;
  size_t answered = 0;  // accepted or refused: either way the server works
  bool is_outage = false;
  bool is_throttled = false;
  bool is_over_rate = false;  // throttled for its bytes, so less at a time may pass
  Duration retry_after{};
};

class Schedule {
 public:
  enum class Kind { Fresh, Backlog, Probe };
  struct Turn {
    Kind kind = Kind::Backlog;
    SteadyTime at;
    std::vector<history::Waiting> windows;  // the first is due, and the rest may fill the round
  };

  // By default a tenant may send 2 MiB at once and 4 MiB a second. A round can run a quarter over.
  static constexpr size_t most_round_bytes = 1'500'000;
  static constexpr size_t least_round_bytes = 8 << 10;

  Schedule(Backoff backoff, uint32_t seed) : backoff_(backoff), random_(seed) {}

  // With `hurry`, waits only as the server asks and as its rate limit needs.
  std::optional<Turn> next(std::span<const history::Waiting> waiting, history::WindowId fresh,
                           SteadyTime now, bool hurry);

  void record(const RoundResult& round, SteadyTime now);
  // Nothing of this window can go before then.
  void defer(history::WindowId window, SteadyTime until) { deferred_[window] = until; }
  // The windows parked for this reason were refused just now.
  void probed(history::Parked reason, SteadyTime now) { probe_at_[reason] = now + backoff_.probe; }

  uint32_t failed_rounds() const { return failed_rounds_; }
  size_t round_bytes() const { return round_bytes_; }
  size_t backlog_profiles() const { return backlog_profiles_; }  // in one round

 private:
  void fit_to_queue(const RoundResult& round, Duration elapsed);
  SteadyTime earliest(const history::Waiting& window, Kind kind, SteadyTime now, bool hurry);

  Backoff backoff_;
  std::minstd_rand random_;
  std::map<history::WindowId, SteadyTime> deferred_;
  std::map<history::Parked, SteadyTime> probe_at_;
  std::pair<history::WindowId, WallTime> newest_;
  size_t round_bytes_ = most_round_bytes;
  size_t backlog_profiles_ = 100;
  Duration quickest_round_ = Duration::max();
  bool has_hurried_ = false;
  uint32_t failed_rounds_ = 0;
  uint32_t throttled_rounds_ = 0;
  SteadyTime any_after_;
  SteadyTime retry_after_;
  SteadyTime backlog_after_;
};

}  // namespace wick::delivery
