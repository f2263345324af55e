// Turns the kernel's records into calls on the sink and the probes: finishes late walks, names a
// runtime's frames, and keeps each process's records in order while one waits for a file. Those
// take a sixteenth of the memory limit, for 5 s, or in a recording 30 s. The collector's thread.
#pragma once

#include <unordered_map>

#include "sampler/backlog.hpp"
#include "sampler/probe_host.hpp"

namespace wick::sampler {

class Dispatcher {
 public:
  Dispatcher(const Options& options, Stores& stores, const ProbeHost& probes);

  // A record that fails is logged and dropped.
  void dispatch(const void* record, size_t size, Sink& sink) noexcept;

  // Delivers the records whose files have been read since.
  void resume_backlog(Sink& sink);
  // Waits for the files, and then delivers every record with what is known.
  void empty_backlog(Sink& sink, bool waits_for_slow_mounts);

  const Backlog& backlog() const { return backlog_; }
  uint64_t late_samples() const { return late_samples_; }
  // One bit for each wick_runtime_kind that a sample has come from.
  uint64_t sampled_runtimes() const { return sampled_runtimes_; }
  SteadyTime last_runtime_sample() const { return last_runtime_sample_; }

 private:
  void handle(const void* record, size_t size, Sink& sink);
  void deliver_or_keep(uint32_t pid, const void* record, size_t size, std::optional<LateWalk> late,
                       Sink& sink);
  bool may_overtake(const void* record, bool is_late);
  // These three return false if the record has to wait, which it does only if `may_wait`.
  bool deliver(const void* record, std::optional<LateWalk>& late, bool may_wait, Sink& sink);
  bool deliver_process(const wick_process_record& record, bool may_wait, Sink& sink);
  bool deliver_sample(const wick_sample_record& record, std::optional<LateWalk>& late,
                      bool may_wait, Sink& sink);
  Backlog::Deliver from_backlog(Sink& sink);

  Stores& stores_;
  const ProbeHost& probes_;
  Backlog backlog_;
  std::unordered_map<uint32_t, LateWalk> late_walks_;  // by source and CPU
  uint64_t late_samples_ = 0;
  uint64_t sampled_runtimes_ = 0;
  SteadyTime last_runtime_sample_ = SteadyTime::min();
};

}  // namespace wick::sampler
