// Samples from the kernel, each with as much of its stack as could be walked. The collector's
// thread. The ring buffer holds 1 to 64 MiB, by rate and CPU count. Records that wait for a file
// take a sixteenth of the memory limit, for 5 s, or in a recording 30 s.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "sampler/backlog.hpp"
#include "sampler/held_stack.hpp"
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
  bool holds_sample_before(SampleTime time) const { return backlog_.holds_sample_before(time); }

  // Drains, and waits for the files that those records need, unless their mount is slow.
  void catch_up(Sink& sink);

  // Lets go of the files of processes that have ended. Call it as a window closes.
  void release_files(Sink& sink);

  // Samples of runtimes must not wait long, because their names are read from running processes.
  SteadyTime next_drain() const;

  FileStore& files() { return files_; }

  // For what cannot be put off, and is quickly read.
  sandbox::Reader& reader() { return reader_; }
  sandbox::Sandbox& sandbox() { return *sandbox_; }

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
    jobs_.trim();
  }

  uint64_t map_bytes() const {
    return program_.map_bytes() + tables_.segment_count() * sizeof(wick_segment);
  }

  // Null unless the scope is made of processes.
  ProcessScope* scope() { return scope_ ? &*scope_ : nullptr; }

  uint64_t lost_samples() const { return program_.lost_samples(); }
  uint64_t late_samples() const { return late_samples_; }

 private:
  Sampler(Program program, const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox,
          Fd events);

  std::shared_ptr<const bpf_object_open_opts> open_options() const;

  static int on_record(void* sampler, void* record, size_t size) noexcept;
  void handle(const void* record, size_t size);
  void deliver_or_keep(uint32_t pid, const void* record, size_t size, std::optional<LateWalk> late);
  bool may_overtake(const void* record, bool is_late);
  // These three return false if the record has to wait, which it does only if `may_wait`.
  bool deliver(const void* record, std::optional<LateWalk>& late, bool may_wait);
  bool deliver_process(const wick_process_record& record, bool may_wait);
  bool deliver_sample(const wick_sample_record& record, std::optional<LateWalk>& late,
                      bool may_wait);
  Backlog::Deliver from_backlog();
  void resume_backlog();
  void empty_backlog(bool waits_for_slow_mounts);
  // The sample's user frames then lie in `named`.
  void name_frames(RuntimeStore::Entry& hosted, const runtime::Stack& stack, RawSample& sample,
                   std::vector<uint64_t>& named, Sink& sink);

  Program program_;
  Options options_;
  std::shared_ptr<sandbox::Sandbox> sandbox_;
  Fd events_;  // an epoll of the ring buffer and the helpers
  sandbox::Reader reader_;
  sandbox::Queue jobs_;
  TableStore tables_;
  FileStore files_;
  RuntimeStore runtimes_;
  Backlog backlog_;
  HeldStacks held_;
  std::vector<Probe*> listeners_;
  std::vector<Probe*> owners_ = {nullptr};  // by source
  std::optional<ProcessScope> scope_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  std::unordered_map<uint32_t, LateWalk> late_walks_;  // by source and CPU
  uint64_t late_samples_ = 0;
  Sink* sink_ = nullptr;
  bool is_stopped_ = false;
  bool is_behind_ = false;
  std::optional<SteadyTime> orphaned_at_;  // until their files are closed
  SteadyTime drain_deadline_;
  SteadyTime last_runtime_sample_ = SteadyTime::min();
};

}  // namespace wick::sampler
