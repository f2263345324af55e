// Gathers what the collector, the reporter and the uploader know into a report. Any thread. It
// works once a window and when asked, and never waits for the disk or the network.
#pragma once

#include <atomic>
#include <mutex>

#include "status/service_table.hpp"
#include "status/verdict.hpp"

namespace wick::status {

class Monitor {
 public:
  explicit Monitor(const delivery::Delivery& delivery) : delivery_(delivery) {}

  void set_pace(uint32_t rate, Duration interval);

  // Before the window is submitted for delivery. Logs each gap that is new.
  void add(const Window& window);
  void add_lost_samples(uint64_t count);
  void add(const Degradation& more);
  // After its finding.
  void add_reload();
  void set_memory(uint64_t bytes) { memory_bytes_ = bytes; }

  // Replaces any finding of the same check. One that is Ok only removes it.
  void set_finding(Finding finding);

  // Whether windows are still being completed.
  bool is_alive() const;
  Assessment verdict() const;
  Report report() const;

 private:
  // A count, and when it last grew.
  struct Watched {
    uint64_t count = 0;
    std::optional<SteadyTime> grew_at;

    void set(uint64_t now_count, SteadyTime now);
  };

  Vitals vitals() const;

  const delivery::Delivery& delivery_;
  const WallTime started_ = wall_now();
  std::atomic<uint64_t> memory_bytes_ = 0;

  mutable std::mutex mutex_;
  uint32_t rate_ = 0;
  Duration interval_{};
  ServiceTable services_;
  uint64_t windows_ = 0;
  uint64_t reloads_ = 0;
  SteadyTime window_at_ = steady_now();
  std::optional<WallTime> last_sampled_;
  std::optional<SteadyTime> sampled_at_;
  uint64_t samples_ = 0;  // of CPU time alone
  Degradation degradation_;
  Watched lost_samples_;
  Watched dropped_windows_;
  std::optional<SteadyTime> waiting_since_;
  uint64_t answered_then_ = 0;
  std::vector<Finding> findings_;
};

}  // namespace wick::status
