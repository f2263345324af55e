#include "heap/targets.hpp"

#include <algorithm>

#include "process/family.hpp"

namespace wick::heap {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_targets = 4096;
// The kernel makes an attach wait, and the ring buffer is not drained meanwhile.
constexpr Duration longest_update = 200ms;

// Nothing says when the loader has mapped a library, so the looks start close and grow apart.
constexpr Duration shortest_pause = 1ms;
constexpr Duration longest_pause = 15s;
constexpr Duration loading_time = 50ms;

constexpr std::string_view not_yet_probed = "it did not run long enough for Wick to attach to it";

}  // namespace

void Targets::on_process(const sampler::ProcessInfo& process) {
  const uint32_t pid = process.key.pid;
  if (!process.executable || std::cmp_equal(pid, getpid())) return;
  if (targets_.size() >= max_targets && !targets_.contains(pid)) return;
  Target& target = targets_[pid];
  const bool is_same = target.key.start_ns == process.key.start_ns;
  if (is_same && process.key.exec_count < target.key.exec_count) return;
  if (is_same && process.key.exec_count == target.key.exec_count && !target.ended) return;
  // Held from now on, so that probes never go to another process with this id.
  Fd exit_watch = process::watch_for_exit(pid);
  if (target.key == process.key && process::has_exited(exit_watch)) return;

  if (!is_same || process.executable->is_go || process.hosted) attacher_->detach(target.attachment);
  target = {.key = process.key,
            .ids = process.ids,
            .is_go = process.executable->is_go,
            .has_runtime = process.hosted.has_value(),
            .problem = std::string(not_yet_probed),
            .exit_watch = std::move(exit_watch),
            .attachment = std::move(target.attachment),
            .since = steady_now(),
            .next_look = steady_now()};
}

void Targets::on_sample(const wick_process_key& key, bool has_runtime) {
  Target* target = find(key);
  if (target == nullptr) return;
  if (has_runtime && !std::exchange(target->has_runtime, true))
    attacher_->detach(target->attachment);
  // Its probes came through an exec, and it may end before it is looked at.
  if (target->problem == not_yet_probed) target->problem.clear();
}

void Targets::on_new_leader(uint32_t pid) {
  const auto found = targets_.find(pid);
  if (found != targets_.end()) attacher_->detach(found->second.attachment);
}

void Targets::on_census(std::span<const wick_thread_record> listed, SteadyTime began) {
  std::unordered_map<uint32_t, uint32_t> first_threads;
  for (const wick_thread_record& thread : listed) first_threads[thread.ids.pid] = thread.ids.tid;
  for (auto& [pid, target] : targets_) {
    const auto first = first_threads.find(pid);
    if (first == first_threads.end()) {
      if (target.since < began) end(target);
    } else if (first->second == pid) {
      target.censuses_without_leader = 0;
    } else if (++target.censuses_without_leader == 2) {
      attacher_->detach(target.attachment);
      target.problem = "its main thread has ended, and the kernel ties probes to that thread";
    }
  }
}

void Targets::anticipate(uint32_t pid, const std::string& program) {
  const auto found = targets_.find(pid);
  if (found != targets_.end()) attacher_->anticipate(pid, program, found->second.attachment);
}

// The one that has waited longest goes first, so a stream of brief processes cannot starve it.
SteadyTime Targets::update(sampler::Sink& sink) {
  std::vector<Target*> queue;
  for (auto& [pid, target] : targets_) {
    if (!target.is_go && !target.has_runtime && !target.ended) queue.push_back(&target);
  }
  std::ranges::sort(queue, {}, &Target::next_look);
  const SteadyTime last_start = steady_now() + longest_update;
  SteadyTime next = SteadyTime::max();
  for (Target* target : queue) {
    const SteadyTime now = steady_now();
    if (std::max(target->next_look, budget_.ready_at()) <= now && now < last_start) {
      const Duration before = thread_cpu_time();
      if (sink.excludes(target->key)) {
        attacher_->detach(target->attachment);
      } else {
        look_at(*target);
      }
      budget_.charge(now, thread_cpu_time() - before);
      target->next_look =
          now + std::clamp((now - target->since) / 2, shortest_pause, longest_pause);
    }
    next = std::min(next, target->next_look);
  }
  return std::max(next, budget_.ready_at());
}

void Targets::look_at(Target& target) {
  if (process::has_exited(target.exit_watch)) return end(target);
  const auto outcome = attacher_->update(target.ids, target.attachment);
  if (process::has_exited(target.exit_watch)) end(target);
  if (outcome) {
    target.problem.clear();
    return;
  }
  const ErrorKind kind = outcome.error().kind;
  const bool is_loading = kind == ErrorKind::NoData && steady_now() - target.since < loading_time;
  if (kind != ErrorKind::Gone && !is_loading) target.problem = outcome.error().message;
}

void Targets::notice_exits() {
  for (auto& [pid, target] : targets_) {
    if (!target.ended && process::has_exited(target.exit_watch)) end(target);
  }
}

void Targets::end(Target& target) {
  if (!target.ended) target.ended = steady_now();
  target.exit_watch.reset();
  attacher_->detach(target.attachment);
}

void Targets::forget_ended(SteadyTime before) {
  std::erase_if(targets_, [before](const auto& entry) {
    return entry.second.ended && *entry.second.ended < before;
  });
}

void Targets::detach_all() {
  for (auto& [pid, target] : targets_) attacher_->detach(target.attachment);
}

Targets::Target* Targets::find(const wick_process_key& key) {
  const auto found = targets_.find(key.pid);
  return found != targets_.end() && found->second.key == key ? &found->second : nullptr;
}

}  // namespace wick::heap
