// Who each sampled process is, and whether the rules keep it. The collector's thread. Remembers
// 16,384 processes until a while after they end.
#pragma once

#include "agent/labeller.hpp"

namespace wick::agent {

struct Process {
  Identity identity;
  StackCounts* counts = nullptr;  // its series in window number `window`
  uint64_t window = 0;
  bool was_sampled = true;  // since the last sweep
  bool has_ended = false;
  bool had_executable = false;
  sampler::SampleTime started;
  uint32_t parent = 0;

  // For settling an identity that the rules cannot decide on.
  std::unique_ptr<sampler::ProcessInfo> description;
  uint32_t pid = 0;
  SteadyTime first_seen = steady_now();
  uint32_t undecided_samples = 0;

  bool is(discovery::Decision decision) const { return identity->decision == decision; }
};

class Processes {
 public:
  explicit Processes(Labeller labeller) : labeller_(std::move(labeller)) {}

  Labeller& labeller() { return labeller_; }
  void reconfigure(discovery::Options options, int64_t period_ns);

  void describe(const sampler::ProcessInfo& info);
  void add_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted);

  // Both are good until the next process is added.
  const std::shared_ptr<Process>* find(const wick_process_key& key) { return known_.find(key); }
  const std::shared_ptr<Process>& of(const sampler::RawSample& sample);

  // Tries again for what the rules need of an undecided process. Returns whether to wait for more.
  bool settle(Process& process);

  void forget_ended();

 private:
  void set_identity(Process& process, Identity identity);
  bool is_native(const Process& process) const;

  Labeller labeller_;
  Lru<wick_process_key, std::shared_ptr<Process>, BytesHash> known_{16384};
};

}  // namespace wick::agent
