#include "heap/tracees.hpp"

#include <algorithm>

#include "process/family.hpp"

namespace wick::heap {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_tracees = 4096;
// The kernel makes an attach wait, and the ring buffer is not drained meanwhile.
constexpr Duration longest_update = 200ms;

// Nothing says when the loader has mapped a library, so the looks start close and grow apart.
constexpr Duration shortest_pause = 1ms;
constexpr Duration longest_pause = 15s;
constexpr Duration loading_time = 50ms;

constexpr std::string_view not_yet_probed = "it did not run long enough for Wick to attach to it";

}  // namespace

void Tracees::on_process(const sampler::ProcessInfo& process) {
  const uint32_t pid = process.key.pid;
  if (!process.executable || std::cmp_equal(pid, getpid())) return;
  if (tracees_.size() >= max_tracees && !tracees_.contains(pid)) return;
  Tracee& tracee = tracees_[pid];
  const bool is_same = tracee.key.start_ns == process.key.start_ns;
  if (is_same && process.key.exec_count < tracee.key.exec_count) return;
  if (is_same && process.key.exec_count == tracee.key.exec_count && !tracee.ended) return;
  // Held from now on, so that probes never go to another process with this id.
  Fd exit_watch = process::watch_for_exit(pid);
  if (tracee.key == process.key && process::has_exited(exit_watch)) return;

  if (!is_same || process.executable->is_go || process.hosted) attacher_->detach(tracee.attachment);
  tracee = {.key = process.key,
            .ids = process.ids,
            .is_go = process.executable->is_go,
            .has_runtime = process.hosted.has_value(),
            .problem = std::string(not_yet_probed),
            .exit_watch = std::move(exit_watch),
            .attachment = std::move(tracee.attachment),
            .since = steady_now(),
            .next_look = steady_now()};
}

void Tracees::on_sample(const wick_process_key& key, bool has_runtime) {
  Tracee* tracee = find(key);
  if (tracee == nullptr) return;
  if (has_runtime && !std::exchange(tracee->has_runtime, true))
    attacher_->detach(tracee->attachment);
  // Its probes came through an exec, and it may end before it is looked at.
  if (tracee->problem == not_yet_probed) tracee->problem.clear();
}

void Tracees::on_new_leader(uint32_t pid) {
  const auto found = tracees_.find(pid);
  if (found != tracees_.end()) attacher_->detach(found->second.attachment);
}

void Tracees::on_census(std::span<const wick_thread_record> listed, SteadyTime began) {
  std::unordered_map<uint32_t, uint32_t> first_threads;
  for (const wick_thread_record& thread : listed) first_threads[thread.ids.pid] = thread.ids.tid;
  for (auto& [pid, tracee] : tracees_) {
    const auto first = first_threads.find(pid);
    if (first == first_threads.end()) {
      if (tracee.since < began) end(tracee);
    } else if (first->second == pid) {
      tracee.censuses_without_leader = 0;
    } else if (++tracee.censuses_without_leader == 2) {
      attacher_->detach(tracee.attachment);
      tracee.problem = "its main thread has ended, and the kernel ties probes to that thread";
    }
  }
}

void Tracees::anticipate(uint32_t pid, const std::string& program) {
  const auto found = tracees_.find(pid);
  if (found != tracees_.end()) attacher_->anticipate(pid, program, found->second.attachment);
}

// The one that has waited longest goes first, so a stream of brief processes cannot starve it.
SteadyTime Tracees::update(sampler::Sink& sink) {
  std::vector<Tracee*> queue;
  for (auto& [pid, tracee] : tracees_) {
    if (!tracee.is_go && !tracee.has_runtime && !tracee.ended) queue.push_back(&tracee);
  }
  std::ranges::sort(queue, {}, &Tracee::next_look);
  const SteadyTime last_start = steady_now() + longest_update;
  SteadyTime next = SteadyTime::max();
  for (Tracee* tracee : queue) {
    const SteadyTime now = steady_now();
    if (std::max(tracee->next_look, budget_.ready_at()) <= now && now < last_start) {
      const Duration before = thread_cpu_time();
      if (sink.excludes(tracee->key)) {
        attacher_->detach(tracee->attachment);
      } else {
        look_at(*tracee);
      }
      budget_.charge(now, thread_cpu_time() - before);
      tracee->next_look =
          now + std::clamp((now - tracee->since) / 2, shortest_pause, longest_pause);
    }
    next = std::min(next, tracee->next_look);
  }
  return std::max(next, budget_.ready_at());
}

void Tracees::look_at(Tracee& tracee) {
  if (process::has_exited(tracee.exit_watch)) return end(tracee);
  const auto outcome = attacher_->update(tracee.ids, tracee.attachment);
  if (process::has_exited(tracee.exit_watch)) end(tracee);
  if (outcome) {
    tracee.problem.clear();
    return;
  }
  const ErrorKind kind = outcome.error().kind;
  const bool is_loading = kind == ErrorKind::NoData && steady_now() - tracee.since < loading_time;
  if (kind != ErrorKind::Gone && !is_loading) tracee.problem = outcome.error().message;
}

void Tracees::notice_exits() {
  for (auto& [pid, tracee] : tracees_) {
    if (!tracee.ended && process::has_exited(tracee.exit_watch)) end(tracee);
  }
}

void Tracees::end(Tracee& tracee) {
  if (!tracee.ended) tracee.ended = steady_now();
  tracee.exit_watch.reset();
  attacher_->detach(tracee.attachment);
}

void Tracees::forget_ended(SteadyTime before) {
  std::erase_if(tracees_, [before](const auto& entry) {
    return entry.second.ended && *entry.second.ended < before;
  });
}

void Tracees::detach_all() {
  for (auto& [pid, tracee] : tracees_) attacher_->detach(tracee.attachment);
}

Tracees::Tracee* Tracees::find(const wick_process_key& key) {
  const auto found = tracees_.find(key.pid);
  return found != tracees_.end() && found->second.key == key ? &found->second : nullptr;
}

}  // namespace wick::heap
