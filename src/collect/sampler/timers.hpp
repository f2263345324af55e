// One timer on each online CPU, each running the BPF program. The collector's thread.
#pragma once

#include <memory>
#include <vector>

#include "base/time.hpp"
#include "sampler/perf_broker.hpp"

namespace wick::sampler {

class Timers {
 public:
  Timers(std::shared_ptr<PerfBroker> broker, int program)
      : broker_(std::move(broker)), program_(program) {}

  [[nodiscard]] Result<> start(uint32_t rate);
  // Running timers are replaced, each new one starting before the old one stops.
  [[nodiscard]] Result<> set_program(int program);
  void stop() { timers_.clear(); }

  // Gives a timer to each CPU that has come online, or has been offline and so lost its own.
  void follow_cpus();

 private:
  struct Timer {
    Fd event;
    Duration counted{};  // as of `checked_at`
    SteadyTime checked_at;
  };

  static bool is_running(Timer& timer);
  // Leaves an offline CPU without one.
  [[nodiscard]] Result<> renew(int cpu);

  std::shared_ptr<PerfBroker> broker_;
  int program_;
  int64_t period_ns_ = 0;
  std::vector<Timer> timers_;  // by CPU
  bool warned_ = false;
};

}  // namespace wick::sampler
