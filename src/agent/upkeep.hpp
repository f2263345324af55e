// What a long run does now and then: forgets what is idle, gives memory back and stays under the
// ceiling. The collector's thread.
#pragma once

#include "agent/collector.hpp"
#include "agent/supervisor.hpp"

namespace wick::agent {

class Upkeep {
 public:
  // `supervisor` may be null.
  Upkeep(sampler::Sampler& sampler, Collector& collector, Supervisor* supervisor);

  // The latest time for the next call of run().
  SteadyTime deadline() const { return next_cleanup_; }

  void run(SteadyTime now, bool window_closes);

 private:
  void watch_memory();

  sampler::Sampler& sampler_;
  Collector& collector_;
  Supervisor* supervisor_;
  MemoryCeiling ceiling_;
  SteadyTime next_cleanup_;
  SteadyTime next_weighing_;
  uint64_t cleanups_ = 0;
};

}  // namespace wick::agent
