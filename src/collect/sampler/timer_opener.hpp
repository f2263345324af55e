// Opens CPU timers, so that the agent need not keep CAP_SYS_ADMIN. Debian's and Ubuntu's kernels
// demand it of perf_event_open, also for a CPU that comes online later, and most kernels demand it
// for a uprobe. There a child process keeps that capability and does nothing else. One thread.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::sampler {

class TimerOpener {
 public:
  // The one that exists, if any: a reload loads its program after the capability is gone.
  // Only the first call can ask for uprobes, which let their owner break any process.
  [[nodiscard]] static Result<std::shared_ptr<TimerOpener>> share(bool with_uprobes = false);

  TimerOpener() = default;
  TimerOpener(const TimerOpener&) = delete;
  TimerOpener& operator=(const TimerOpener&) = delete;
  ~TimerOpener();

  // Gives up CAP_SYS_ADMIN for good, unless it stands in for a narrower capability or the process
  // is unconfined root. Capabilities belong to a thread, so call this before starting any.
  [[nodiscard]] static Result<> shed_admin();

  // A disabled timer. On failure the descriptor is invalid and errno says why.
  Fd open(int cpu, int64_t period_ns);

  // A uprobe in one process, at an offset of an open file. Fails likewise.
  Fd open_uprobe(uint32_t pid, int file, uint64_t offset);

  // Whether open_uprobe has CAP_SYS_ADMIN behind it, or will have until the agent ends.
  bool may_open_uprobes() const;

 private:
  [[nodiscard]] Result<> start_child();

  bool with_uprobes_ = false;
  pid_t child_ = 0;  // 0 where this process may open timers itself
  Fd socket_;
};

}  // namespace wick::sampler
