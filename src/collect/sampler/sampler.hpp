// Runs the timers and drains the ring buffer, which holds 1 to 64 MiB by rate and CPU count.
// The collector's thread.
#pragma once

#include <memory>

#include "sampler/dispatcher.hpp"
#include "sampler/process_scope.hpp"

struct ring_buffer;

namespace wick::sampler {

class Sampler {
 public:
  // Loads everything, but takes no sample until start().
  [[nodiscard]] static Result<std::unique_ptr<Sampler>> create(
      const Options& options, const std::shared_ptr<sandbox::Sandbox>& sandbox,
      std::shared_ptr<PerfBroker> broker);

  const Options& options() const { return options_; }
  Stores& stores() { return stores_; }
  ProbeHost& probe_host() { return probe_host_; }

  // Of the timers.
  [[nodiscard]] Result<> start() {
    is_stopped_ = false;
    return program_.timers().start(options_.rate);
  }
  // From here on, drain() leaves no record waiting for a file.
  void stop() {
    is_stopped_ = true;
    program_.timers().stop();
  }
  [[nodiscard]] Result<> set_rate(uint32_t rate) {
    TRY(program_.timers().start(rate));
    options_.rate = rate;
    return {};
  }
  void follow_cpus() { program_.timers().follow_cpus(); }

  // Readable when drain() is urgent. Ordinary samples wait without waking anyone.
  int wake_fd() const { return events_.get(); }

  // Handles the records that are waiting. False if it stopped early, to give the caller a turn.
  // It never waits for a file: a record that needs one is delivered by a later call.
  bool drain(Sink& sink);

  // Whether a window that ends then may still be given samples that wait for a file.
  bool holds_sample_before(SampleTime time) const {
    return dispatcher_.backlog().holds_sample_before(time);
  }

  // Drains, and waits for the files that those records need, unless their mount is slow.
  void catch_up(Sink& sink);

  // Lets go of the files of processes that have ended. Call it as a window closes.
  void release_files(Sink& sink);

  // Samples of runtimes must not wait long, because their names are read from running processes.
  SteadyTime next_drain() const;

  uint64_t map_bytes() const {
    return program_.map_bytes() + stores_.tables.segment_count() * sizeof(wick_segment);
  }

  // Null unless the scope is made of processes.
  ProcessScope* scope() { return scope_ ? &*scope_ : nullptr; }

  uint64_t lost_samples() const { return program_.lost_samples(); }
  uint64_t late_samples() const { return dispatcher_.late_samples(); }

 private:
  Sampler(Program program, const Options& options, const std::shared_ptr<sandbox::Sandbox>& sandbox,
          std::shared_ptr<PerfBroker> broker, Fd events);

  static int on_record(void* sampler, void* record, size_t size) noexcept;

  Program program_;
  Options options_;
  Fd events_;  // an epoll of the ring buffer and the helpers
  Stores stores_;
  ProbeHost probe_host_;
  Dispatcher dispatcher_;
  std::optional<ProcessScope> scope_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  Sink* sink_ = nullptr;  // these two during a drain
  SteadyTime drain_deadline_;
  bool is_stopped_ = false;
  bool is_behind_ = false;
  std::optional<SteadyTime> orphaned_at_;  // until their files are closed
};

}  // namespace wick::sampler
