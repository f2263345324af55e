// Counts equal stacks per window and label set, and notes when each sample was taken. The
// collector's thread. A window asks to be closed at the size that its Detail gives, and at twice
// that counts new stacks without their frames or times. All the windows that wait here may take
// four times that size. Keeps 256 gaps a window.
#pragma once

#include "agent/label_limit.hpp"
#include "agent/window_queue.hpp"

namespace wick::agent {

class Collector : public sampler::Sink {
 public:
  // Borrows the first three. The words of a sample refer to `files` and `names`.
  Collector(const sampler::Options& options, sampler::FileStore& files,
            const runtime::NamePool& names, Labeller labeller, Duration interval);

  void on_process(const sampler::ProcessInfo& process) override;
  void on_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted) override;
  void on_sample(const sampler::RawSample& sample) override;
  bool excludes(const wick_process_key& key) override;
  void on_gap(const wick_process_key& key, ProfileType type, std::string_view reason) override;

  // From now on. Set it before the first sample.
  void set_detail(const Detail& detail) { detail_ = detail; }

  Processes& processes() { return processes_; }
  WindowQueue& windows() { return windows_; }
  SampleTime newest_sample() const { return newest_sample_; }
  bool is_full() { return windows_.open().bytes > detail_.window_bytes; }

  // Follows WindowQueue::begin_closing.
  void finish_closing();

  // The oldest closed window, unless it waits to learn who one of its processes is. It stops
  // waiting after 7 s, or without `may_wait`, and leaves out those that the rules might exclude.
  std::optional<RawWindow> take_window(bool may_wait);

  // CPU samples for which there was no window.
  uint64_t lost_samples() const { return lost_samples_; }

 private:
  void count_all(HeldWindow& window, const std::shared_ptr<Process>& process,
                 const sampler::RawSample& sample, int64_t value);
  void count(HeldWindow& window, StackCounts& counts, const sampler::RawSample& sample,
             ProfileType type, int64_t value);
  uint32_t add_timing(HeldWindow& window, const sampler::RawSample& sample, int64_t value);
  StackCounts& series_of(HeldWindow& window, const std::shared_ptr<Process>& process);
  void hold_sources(HeldWindow& window, uint32_t pid);
  bool settle(HeldWindow& window);
  void grow(HeldWindow& window, size_t bytes);
  void erase(const HeldWindow& window);

  const sampler::Options& options_;
  sampler::FileStore& files_;
  const runtime::NamePool& names_;
  Processes processes_;
  ServiceVersions versions_;
  LabelLimit label_limit_;
  WindowQueue windows_;
  Detail detail_;
  size_t bytes_ = 0;
  SampleTime newest_sample_;
  SteadyTime next_sweep_;
  SteadyTime next_warning_;
  uint64_t lost_samples_ = 0;
  RawStack stack_;  // reused, so that a repeated stack allocates nothing
};

}  // namespace wick::agent
