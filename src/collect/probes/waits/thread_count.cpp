#include "waits/thread_count.hpp"

namespace wick::waits {
namespace {

// Samples may have waited this long in the ring buffer before they got their time.
constexpr Duration oldest_running_stack = std::chrono::seconds(1);

}  // namespace

void ThreadCount::saw_running(uint32_t tid, const sampler::RawSample& sample) {
  if (running_.size() >= WICK_MAX_THREADS) running_.clear();
  running_[tid] = {host_.stores().held.hold(sample), steady_now()};
}

bool ThreadCount::needs(uint32_t tid) const {
  const auto found = threads_.find(tid);
  return found == threads_.end() || found->second.is_placeholder;
}

void ThreadCount::add(const wick_thread_record& thread, std::shared_ptr<sampler::HeldStack> stack) {
  if (!needs(thread.ids.tid)) return;
  const bool is_placeholder = !stack;
  threads_[thread.ids.tid] = {is_placeholder ? placeholder(thread) : std::move(stack),
                              is_placeholder};
}

std::shared_ptr<sampler::HeldStack> ThreadCount::placeholder(const wick_thread_record& thread) {
  const auto last = running_.find(thread.ids.tid);
  if (last != running_.end() && last->second.stack->process() == thread.process &&
      steady_now() - last->second.at < oldest_running_stack) {
    return last->second.stack;
  }
  const bool is_over_limit = threads_.size() > WICK_MAX_THREADS;
  const uint64_t mark = host_.stores().namer.names().intern(marker("[running]"));
  return host_.stores().held.hold(
      {.process = thread.process,
       .process_name = {thread.name, strnlen(thread.name, sizeof thread.name)},
       .status = is_over_limit ? WICK_WALK_TRUNCATED : WICK_WALK_ROOT,
       .user = {&mark, is_over_limit ? 0U : 1U}});
}

void ThreadCount::report(sampler::Sink& sink) {
  std::unordered_map<sampler::HeldStack*, int64_t> counts;
  for (const auto& [tid, thread] : threads_) ++counts[thread.stack.get()];
  for (const auto& [stack, count] : counts) {
    sampler::RawSample sample = stack->sample();
    sample.type = ProfileType::Threads;
    sample.value = count;
    sample.weight = 1;
    sink.on_sample(sample);
  }
  threads_.clear();
  running_.clear();
}

}  // namespace wick::waits
