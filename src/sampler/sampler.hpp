// Samples from the kernel, each with as much of its stack as could be walked. The collector's
// thread. The ring buffer holds 1 to 64 MiB, by rate and CPU count.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "sampler/held_stack.hpp"
#include "sampler/late_walk.hpp"
#include "sampler/probe.hpp"
#include "sampler/process_scope.hpp"
#include "sampler/resting_walk.hpp"

struct ring_buffer;

namespace wick::sampler {

class Sampler {
 public:
  // Loads everything, but takes no sample until start().
  [[nodiscard]] static Result<std::unique_ptr<Sampler>> create(const Options& options);

  const Options& options() const { return options_; }

  // The probe hears of every process and CPU sample from now on.
  void add_listener(Probe& probe) { listeners_.push_back(&probe); }

  // For the BPF object of a probe. Size its maps and choose its programs between these two.
  template <typename Skeleton>
  [[nodiscard]] Result<BpfObject<Skeleton>> open_object() const {
    BpfObject<Skeleton> object(Skeleton::open(open_options().get()), Skeleton::destroy);
    if (!object) return load_failure(errno);
    return object;
  }
  template <typename Skeleton>
  [[nodiscard]] Result<> load_object(Skeleton& object, Probe* owner) {
    object.rodata->settings = program_.settings();
    object.rodata->settings.source = owners_.size();
    owners_.push_back(owner);
    return program_.load_beside(*object.skeleton);
  }

  // Of the timers.
  [[nodiscard]] Result<> start() { return program_.timers().start(options_.rate); }
  void stop() { program_.timers().stop(); }
  [[nodiscard]] Result<> set_rate(uint32_t rate) {
    TRY(program_.timers().start(rate));
    options_.rate = rate;
    return {};
  }
  void follow_cpus() { program_.timers().follow_cpus(); }

  // Readable when drain() is urgent. Ordinary samples wait without waking anyone.
  int wake_fd() const { return program_.maps().records; }

  // Handles the records that are waiting. False if it stopped early, to give the caller a turn.
  bool drain(Sink& sink);

  // Samples of runtimes must not wait long, because their names are read from running processes.
  SteadyTime next_drain() const;

  FileStore& files() { return files_; }

  // For the words of the kind WICK_FRAME_NAMED in the sample being delivered.
  runtime::NamePool& names() { return runtimes_.names(); }

  RuntimeStore& runtimes() { return runtimes_; }

  std::shared_ptr<HeldStack> hold(const RawSample& sample) { return held_.hold(sample); }

  // Of a thread that a census has found off the CPU.
  std::shared_ptr<HeldStack> hold_resting(RestingWalk& walker, const wick_thread_record& thread,
                                          const wick_thread_start& start, Sink& sink);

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

  std::shared_ptr<const bpf_object_open_opts> open_options() const;

  static int on_record(void* sampler, void* record, size_t size) noexcept;
  void handle(const void* record);
  void handle_process(const wick_process_record& record);
  void handle_sample(const wick_sample_record& record);
  // The sample's user frames then lie in `named`.
  void name_frames(RuntimeStore::Entry& hosted, const runtime::Stack& stack, RawSample& sample,
                   std::vector<uint64_t>& named, Sink& sink);

  Program program_;
  Options options_;
  TableStore tables_;
  FileStore files_;
  RuntimeStore runtimes_;
  HeldStacks held_;
  std::vector<Probe*> listeners_;
  std::vector<Probe*> owners_ = {nullptr};  // by source
  std::optional<ProcessScope> scope_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  std::unordered_map<uint32_t, LateWalk> late_walks_;  // by source and CPU
  uint64_t late_samples_ = 0;
  Sink* sink_ = nullptr;
  SteadyTime drain_deadline_;
  SteadyTime last_runtime_sample_ = SteadyTime::min();
};

}  // namespace wick::sampler
