// The probes that the chosen types need, and the turns that they take. With CPU alone there are
// none, and nothing more is loaded. The collector's thread.
#pragma once

#include "sampler/census.hpp"
#include "sampler/sampler.hpp"

namespace wick::agent {

class Probes {
 public:
  [[nodiscard]] static Result<Probes> create(sampler::Sampler& sampler);

  [[nodiscard]] Result<> start(sampler::Sink& sink);
  // Returns the latest time for the next call.
  SteadyTime on_wake(sampler::Sink& sink);
  // Also lets go of the files of processes that have ended, once no probe needs them.
  void close_window(sampler::Sink& sink);
  void stop(sampler::Sink& sink);

 private:
  explicit Probes(sampler::Sampler& sampler) : sampler_(&sampler) {}

  void give_turns(void (sampler::Probe::*begin)(sampler::Turn&), sampler::Sink& sink);
  // Runs every step. Returns the error of a census that failed, of which its probe has been told.
  std::optional<Error> finish(sampler::Turn& turn);

  sampler::Sampler* sampler_;
  std::shared_ptr<sampler::Census> census_;
  std::vector<std::unique_ptr<sampler::Probe>> each_;
};

}  // namespace wick::agent
