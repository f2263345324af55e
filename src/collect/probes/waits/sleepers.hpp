// The stacks of threads that are off the CPU, walked from outside and kept until they run again.
// At most WICK_MAX_THREADS. The collector's thread.
#pragma once

#include <unordered_map>

#include "sampler/census.hpp"
#include "sampler/resting_walk.hpp"

namespace wick::waits {

class Sleepers {
 public:
  struct Sighting {
    const wick_thread_record& thread;
    // Null unless it is known to be right: the thread has not run since it was walked, or two walks
    // in a row agree.
    std::shared_ptr<sampler::HeldStack> stack;
  };

  using Wanted = std::function<bool(const wick_thread_record&)>;
  using Visit = std::function<void(const Sighting&)>;

  Sleepers(sampler::ProbeHost& host, std::shared_ptr<sampler::Census> census)
      : host_(host), census_(std::move(census)) {}

  // Once the scheduler's hooks are attached, which know nothing of earlier waits.
  static void start_clocks(sampler::Turn& turn) {
    turn.take_census({.claims_waits = 1, .starts_clocks = 1}, [](auto&&...) {}, [](auto&&) {});
  }

  // Visits every thread, and walks the wanted ones whose stack is not known. `done` is told whether
  // it walked any, which only another look can confirm.
  void look(sampler::Turn& turn, bool claims_waits, Wanted wanted, Visit visit,
            std::function<void(const Result<bool>&)> done);

 private:
  struct Sleeper {
    std::shared_ptr<sampler::HeldStack> stack;
    uint64_t last_look = 0;
  };

  // Returns the thread's stack if that is known to be right.
  std::shared_ptr<sampler::HeldStack> meet(const wick_thread_record& thread,
                                           const wick_thread_start* start, const Wanted& wanted,
                                           sampler::Sink& sink);
  std::shared_ptr<sampler::HeldStack> walk(const wick_thread_record& thread,
                                           const wick_thread_start& start, sampler::Sink& sink);
  void forget_unseen();

  sampler::ProbeHost& host_;
  std::shared_ptr<sampler::Census> census_;
  std::unordered_map<uint32_t, Sleeper> sleepers_;  // by thread id
  uint64_t looks_ = 0;
  std::optional<sampler::RestingWalk> walker_;  // from the first walk of a look to its end
};

}  // namespace wick::waits
