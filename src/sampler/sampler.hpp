// Samples from the kernel, each with as much of its stack as could be walked. The collector's
// thread. The ring buffer holds 1 to 64 MiB, by rate and CPU count.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "sampler/late_walk.hpp"
#include "sampler/process_scope.hpp"

struct ring_buffer;

namespace wick::sampler {

struct ProcessInfo {
  wick_process_key key{};
  bool is_kernel_thread = false;
  std::string name;
  std::string started_as;                // the path that execve was given, if known
  std::optional<Executable> executable;  // none while the process is being loaded or torn down
  std::optional<HostedProgram> hosted;
  std::string unified_cgroup;  // paths from the host's root cgroup
  std::string systemd_cgroup;
};

struct RawSample {
  wick_process_key process{};
  std::string_view process_name;
  wick_walk_status status = WICK_WALK_ROOT;
  std::span<const uint64_t> kernel;  // addresses, from the leaf
  std::span<const uint64_t> user;    // frames as in walk_state.h, from the leaf
};

class Sink {
 public:
  virtual ~Sink() = default;

  // Comes before a process's samples, and again at least every 17 s while they go on.
  virtual void on_process(const ProcessInfo& process) = 0;
  // A runtime has been found in a process that was described without one.
  virtual void on_runtime(const wick_process_key& process, const HostedProgram& hosted) = 0;
  virtual void on_sample(const RawSample& sample) = 0;
};

class Sampler {
 public:
  // Loads everything, but takes no sample until start().
  [[nodiscard]] static Result<std::unique_ptr<Sampler>> create(const Options& options);

  [[nodiscard]] Result<> start() { return program_.timers().start(period_ns_); }
  void stop() { program_.timers().stop(); }
  void follow_cpus() { program_.timers().follow_cpus(); }

  // Readable when drain() is urgent. Ordinary samples wait without waking anyone.
  int wake_fd() const { return program_.maps().records; }

  // Handles the records that are waiting. False if it stopped early, to give the caller a turn.
  bool drain(Sink& sink);

  // Whether samples must not wait long, because names are read from running processes.
  bool has_runtimes() const { return !runtimes_.empty(); }

  FileStore& files() { return files_; }

  // For the words of the kind WICK_FRAME_NAMED in the sample being delivered.
  const runtime::NamePool& names() const { return runtimes_.names(); }

  // Drops what no sample has needed for that long.
  void forget_idle(Duration lifetime = std::chrono::minutes(2)) {
    runtimes_.forget_idle(steady_now() - lifetime);
    files_.forget_idle(steady_now() - std::max(lifetime, least_file_lifetime));
  }

  uint64_t map_bytes() const {
    return program_.map_bytes() + tables_.segment_count() * sizeof(wick_segment);
  }

  // Null unless the scope is made of processes.
  ProcessScope* scope() { return scope_ ? &*scope_ : nullptr; }

  uint64_t lost_samples() const { return program_.lost_samples(); }
  uint64_t late_samples() const { return late_samples_; }

 private:
  Sampler(Program program, const Options& options);

  static int on_record(void* sampler, void* record, size_t size) noexcept;
  void handle(const void* record);
  void handle_process(const wick_process_record& record);
  void handle_sample(const wick_sample_record& record);

  Program program_;
  int64_t period_ns_;
  TableStore tables_;
  FileStore files_;
  RuntimeStore runtimes_;
  std::optional<ProcessScope> scope_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  std::unordered_map<uint16_t, LateWalk> late_walks_;  // by CPU
  uint64_t late_samples_ = 0;
  Sink* sink_ = nullptr;
  SteadyTime drain_deadline_;
};

}  // namespace wick::sampler
