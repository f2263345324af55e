// The scheduler's hooks, which time every wait and sample some as they end. They follow at most
// WICK_MAX_THREADS threads. The collector's thread.
#pragma once

#include "sampler/census.hpp"

struct waits_bpf;

namespace wick::waits {

class Hooks {
 public:
  // Their samples go to `owner`.
  [[nodiscard]] static Result<Hooks> load(sampler::ProbeHost& host, const sampler::Census& census,
                                          sampler::Probe& owner);

  [[nodiscard]] Result<> attach();
  void detach();

  // Whether a thread has found no room.
  bool is_overfull() const;

 private:
  explicit Hooks(sampler::BpfObject<waits_bpf> object) : object_(std::move(object)) {}

  sampler::BpfObject<waits_bpf> object_;
};

}  // namespace wick::waits
