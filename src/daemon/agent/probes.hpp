// The probes that the chosen types need, as one. With CPU alone there are none, and nothing more is
// loaded. The collector's thread.
#pragma once

#include "sampler/sampler.hpp"

namespace wick::agent {

class Probes {
 public:
  [[nodiscard]] static Result<Probes> create(sampler::Sampler& sampler);

  [[nodiscard]] Result<> start(sampler::Sampler& sampler, sampler::Sink& sink);
  SteadyTime on_wake(sampler::Sink& sink);
  // Also lets go of the files of processes that have ended, once no probe needs them.
  void close_window(sampler::Sink& sink);
  void stop(sampler::Sink& sink);

 private:
  explicit Probes(sampler::Sampler& sampler) : sampler_(&sampler) {}

  sampler::Sampler* sampler_;
  std::vector<std::unique_ptr<sampler::Probe>> each_;
};

}  // namespace wick::agent
