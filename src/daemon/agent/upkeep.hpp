// What a long run does now and then: forgets what is idle, gives memory back, stays under the
// ceiling and tells of hung mounts. The collector's thread.
#pragma once

#include "agent/collector.hpp"
#include "agent/supervisor.hpp"
#include "sampler/sampler.hpp"

namespace wick::agent {

class Upkeep {
 public:
  // `supervisor` may be null.
  Upkeep(sampler::Sampler& sampler, Collector& collector, sandbox::Sandbox& sandbox,
         Supervisor* supervisor);

  // The latest time for the next call of run().
  SteadyTime deadline() const { return std::min(next_cleanup_, next_mount_check_); }

  void run(SteadyTime now, bool window_closes);

 private:
  void watch_memory();
  void watch_mounts(SteadyTime now);

  sampler::Sampler& sampler_;
  Collector& collector_;
  sandbox::Sandbox& sandbox_;
  Supervisor* supervisor_;
  MemoryCeiling ceiling_;
  SteadyTime next_cleanup_;
  SteadyTime next_weighing_;
  SteadyTime next_mount_check_ = SteadyTime::max();
  std::optional<Finding> said_of_mounts_;
  uint64_t cleanups_ = 0;
};

}  // namespace wick::agent
