// Counts equal stacks per label set. The collector's thread. A window asks to be closed at the
// size that its Detail gives, and at twice that counts new stacks without their frames. Remembers
// 16,384 processes until a while after they end, and keeps 256 gaps a window.
#pragma once

#include "agent/labeller.hpp"
#include "agent/raw_window.hpp"

namespace wick::agent {

class Collector : public sampler::Sink {
 public:
  Collector(sampler::Sampler& sampler, Labeller labeller);

  void on_process(const sampler::ProcessInfo& process) override;
  void on_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted) override;
  void on_sample(const sampler::RawSample& sample) override;
  bool excludes(const wick_process_key& key) override;
  void on_gap(const wick_process_key& key, ProfileType type, std::string_view reason) override;

  // From now on. Set it before the first sample.
  void set_detail(const Detail& detail) { window_.detail = detail; }

  bool is_full() const;

  // Returns the window so far and opens the next.
  RawWindow close_window();

 private:
  struct Process {
    Identity identity;
    StackCounts* counts = nullptr;  // its series in window number `window`
    uint64_t window = 0;
    bool has_ended = false;
  };

  Process& process_of(const sampler::RawSample& sample);
  void forget_ended();
  StackCounts& series_of(Process& process);
  void count(const sampler::RawSample& sample, ProfileType type, int64_t value);
  void hold_sources(std::span<const uint64_t> frames, std::span<const sampler::HeldFile> files);

  sampler::Sampler& sampler_;
  Labeller labeller_;
  Lru<wick_process_key, Process, BytesHash> processes_{16384};
  RawWindow window_;
  SteadyTime opened_at_;
  SteadyTime next_sweep_;
  uint64_t window_number_ = 1;
  size_t window_bytes_ = 0;
  RawStack stack_;  // reused, so that a repeated stack allocates nothing
};

}  // namespace wick::agent
