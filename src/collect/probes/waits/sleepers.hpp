// The stacks of threads that are off the CPU, walked from outside and kept until they run again.
// At most WICK_MAX_THREADS. The collector's thread.
#pragma once

#include <unordered_map>

#include "sampler/census.hpp"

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

  Sleepers(sampler::Sampler& sampler, std::shared_ptr<sampler::Census> census)
      : sampler_(sampler), census_(std::move(census)) {}

  // Once the scheduler's hooks are attached, which know nothing of earlier waits.
  [[nodiscard]] Result<> start_clocks(sampler::Sink& sink) {
    return census_->take(sink, {.claims_waits = 1, .starts_clocks = 1}, [](auto&&...) {});
  }

  // Visits every thread, and walks the wanted ones whose stack is not known. Returns whether it
  // walked any, which only another look can confirm.
  [[nodiscard]] Result<bool> look(sampler::Sink& sink, bool claims_waits, const Wanted& wanted,
                                  const Visit& visit);

 private:
  struct Sleeper {
    std::shared_ptr<sampler::HeldStack> stack;
    uint64_t last_look = 0;
  };

  sampler::Sampler& sampler_;
  std::shared_ptr<sampler::Census> census_;
  std::unordered_map<uint32_t, Sleeper> sleepers_;  // by thread id
  uint64_t looks_ = 0;
};

}  // namespace wick::waits
