// A sampler with its probes and its collector: the part of a session that a reload replaces if it
// changes what is sampled. The collector's thread, but any may destroy one that has finished.
#pragma once

#include "agent/collector.hpp"
#include "agent/probes.hpp"

namespace wick::agent {

// The child processes, which outlast a reload: they are best forked before any thread or secret
// exists, one has a capability that the agent no longer has, and what is stuck stays so.
struct Helpers {
  std::shared_ptr<sandbox::Sandbox> sandbox;
  std::shared_ptr<sampler::PerfBroker> broker;
};

class Sampling {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Sampling>> load(const sampler::Options& options,
                                                              const discovery::Options& discovery,
                                                              Duration interval,
                                                              const Helpers& helpers);

  sampler::Sampler& sampler() { return *sampler_; }
  Collector& collector() { return collector_; }

  // What it takes counts once its windows have begun.
  [[nodiscard]] Result<> start();

  // Gives the probes their turn, and returns the latest time for the next.
  SteadyTime run_probes();

  // Counts every sample that was taken until the moment returned.
  SampleTime catch_up();

  // Closes the windows that are over by `now`, or with `early` all up to that moment.
  void close_windows(SampleTime now, bool early);

  // Whether reconfigure() can take these, so that nothing it follows is forgotten.
  bool can_adopt(sampler::Options options, const discovery::Options& discovery);
  // Returns the moment from which they hold.
  [[nodiscard]] Result<SampleTime> reconfigure(uint32_t rate, discovery::Options discovery,
                                               Duration interval);

  // Both have started. Each sample is counted by one, according to the moment returned.
  SampleTime take_over_from(Sampling& old);

  // Stops, and closes the last window.
  void finish(std::optional<SampleTime> end = std::nullopt);

  // Both since the last call.
  uint64_t take_losses();
  uint64_t take_evicted_tables();

 private:
  Sampling(std::unique_ptr<sampler::Sampler> sampler, Probes probes, Labeller labeller,
           Duration interval);

  std::unique_ptr<sampler::Sampler> sampler_;
  Probes probes_;
  Collector collector_;
  uint64_t taken_losses_ = 0;
  uint64_t taken_evictions_ = 0;
};

}  // namespace wick::agent
