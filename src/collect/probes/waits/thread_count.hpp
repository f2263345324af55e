// One snapshot of threads, put together from a few looks at them. A thread that will not stand
// still is counted under its last CPU sample. At most WICK_MAX_THREADS have a stack. The
// collector's thread.
#pragma once

#include <unordered_map>

#include "sampler/probe_host.hpp"

namespace wick::waits {

class ThreadCount {
 public:
  explicit ThreadCount(sampler::ProbeHost& host) : host_(host) {}

  void saw_running(uint32_t tid, const sampler::RawSample& sample);

  // Whether the snapshot lacks that thread's stack.
  bool needs(uint32_t tid) const;

  // `stack` may be null.
  void add(const wick_thread_record& thread, std::shared_ptr<sampler::HeldStack> stack);

  // Gives the snapshot, and starts the next.
  void report(sampler::Sink& sink);

 private:
  struct Thread {
    std::shared_ptr<sampler::HeldStack> stack;
    bool is_placeholder = false;
  };
  struct Running {
    std::shared_ptr<sampler::HeldStack> stack;
    SteadyTime at;
  };

  std::shared_ptr<sampler::HeldStack> placeholder(const wick_thread_record& thread);

  sampler::ProbeHost& host_;
  std::unordered_map<uint32_t, Thread> threads_;  // these two by thread id
  std::unordered_map<uint32_t, Running> running_;
};

}  // namespace wick::waits
