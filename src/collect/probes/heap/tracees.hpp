// The processes in scope, as they start, load libraries and end, and what is in the way of each
// one's probes. The collector's thread. At most 4,096 processes, on which it spends at most a tenth
// of a core after the first half second.
#pragma once

#include <unordered_map>

#include "base/budget.hpp"
#include "heap/attacher.hpp"
#include "sampler/sink.hpp"

namespace wick::heap {

class Tracees {
 public:
  struct Tracee {
    wick_process_key key{};
    wick_task_ids ids{};
    bool is_go = false;
    bool has_runtime = false;  // whose heap is its own, so malloc would cost much and show little
    int censuses_without_leader = 0;
    std::string problem;  // empty: its allocator has probes
    Fd exit_watch;
    Attachment attachment;
    SteadyTime since;
    SteadyTime next_look;
    std::optional<SteadyTime> ended;
  };

  explicit Tracees(std::unique_ptr<Attacher> attacher) : attacher_(std::move(attacher)) {}

  void on_process(const sampler::ProcessInfo& process);
  void on_sample(const wick_process_key& key, bool has_runtime);
  // The probes were tied to a thread that is gone.
  void on_new_leader(uint32_t pid);
  // One that was known when the census began and is not in it has ended or left the scope.
  void on_census(std::span<const wick_thread_record> listed, SteadyTime began);

  void anticipate(uint32_t pid, const std::string& program);

  // Looks at those that are due. Returns when the next one is.
  SteadyTime update(sampler::Sink& sink);
  void notice_exits();
  void forget_ended(SteadyTime before);
  void detach_all();

  // Null once it has called exec, or has been forgotten.
  Tracee* find(const wick_process_key& key);
  const std::unordered_map<uint32_t, Tracee>& all() const { return tracees_; }

 private:
  void look_at(Tracee& tracee);
  void end(Tracee& tracee);

  std::unique_ptr<Attacher> attacher_;
  std::unordered_map<uint32_t, Tracee> tracees_;  // by pid
  Budget budget_{10, std::chrono::milliseconds(500)};
};

}  // namespace wick::heap
