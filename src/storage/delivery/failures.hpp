// Tells a profile that fails by its own fault from a server that is down. One thread; reads no
// clock. Remembers only the profiles of windows that wait.
#pragma once

#include <map>
#include <span>

#include "delivery/retry.hpp"
#include "history/outbox.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

class Failures {
 public:
  using Key = std::pair<history::WindowId, size_t>;  // a window, and one of its profiles
  enum class Blame { Server, Profile, GiveUp };

  // A profile is given up after failing this often while others were answered. No outage, however
  // long, counts, and no throttling.
  static constexpr uint32_t max_strikes = 16;

  Failures(Backoff backoff, uint32_t seed) : backoff_(backoff), random_(seed) {}

  // After each round, before its failures.
  void start_round(size_t answered) {
    answered_before_ = std::exchange(answered_, answered_ + answered);
  }
  Blame record(Key key, pyroscope::Verdict verdict, SteadyTime now);
  void clear(Key key) { attempts_.erase(key); }
  void keep_only(std::span<const history::Waiting> waiting);

  uint32_t count(Key key) const;
  SteadyTime not_before(Key key) const;

 private:
  struct Attempts {
    uint64_t answered_then = 0;
    uint32_t failures = 0;
    uint32_t strikes = 0;
    bool was_singled_out = false;
    SteadyTime not_before;
  };

  Backoff backoff_;
  std::minstd_rand random_;
  std::map<Key, Attempts> attempts_;
  uint64_t answered_ = 0;
  uint64_t answered_before_ = 0;
};

}  // namespace wick::delivery
