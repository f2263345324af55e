// Opens perf events for an agent that has given up CAP_SYS_ADMIN. Some kernels demand it for a
// timer, also on a CPU that comes online later, and most demand it for a uprobe. There a child
// process keeps that capability and does nothing else. One thread.
#pragma once

#include <sys/types.h>

#include <memory>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "sampler/options.hpp"
#include "sampler/shared_timers.hpp"

namespace wick::sampler {

class PerfBroker {
 public:
  // Call it once, before the capability goes, and keep it through reloads. Uprobes let their owner
  // break any process, so the child opens them only if these first options need them.
  [[nodiscard]] static Result<std::shared_ptr<PerfBroker>> start(const Options& options);

  PerfBroker() = default;
  PerfBroker(const PerfBroker&) = delete;
  PerfBroker& operator=(const PerfBroker&) = delete;
  ~PerfBroker();

  // As in perf_events.hpp.
  Fd open_timer(int cpu, int64_t period_ns, bool counts_idle);
  Fd open_uprobe(uint32_t pid, int file, uint64_t offset);

  // Whether open_uprobe has CAP_SYS_ADMIN behind it, or will have until the agent ends.
  bool may_open_uprobes() const;

  // The first call must come before the capability goes, and later ones do nothing.
  void share_timers(const Options& options, uint32_t pid_namespace);
  // Null unless that succeeded.
  SharedTimers* shared_timers() { return shared_timers_ ? shared_timers_->get() : nullptr; }

 private:
  [[nodiscard]] Result<> start_child();

  bool with_uprobes_ = false;
  pid_t child_ = 0;  // 0 where this process may open events itself
  Fd socket_;
  std::optional<std::unique_ptr<SharedTimers>> shared_timers_;
};

}  // namespace wick::sampler
