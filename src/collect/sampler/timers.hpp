// One timer on each online CPU, each running the BPF program. They are the node's shared ones
// whenever those can be had. The collector's thread.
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
  void stop();

  // Gives a timer to each CPU that has come online, or has been offline and so lost its own.
  void follow_cpus();

 private:
  struct Timer {
    Fd event;             // none for a shared timer
    int64_t counted = 0;  // as of `checked_at`: nanoseconds, or a shared timer's ticks
    SteadyTime checked_at;
  };

  [[nodiscard]] Result<> renew_all();
  bool move_to_shared();
  bool is_running(int cpu);
  // Leaves an offline CPU without one.
  [[nodiscard]] Result<> renew(int cpu);

  std::shared_ptr<PerfBroker> broker_;
  SharedTimers::Seat seat_;
  int program_;
  int64_t period_ns_ = 0;
  std::vector<Timer> timers_;  // by CPU
  bool warned_ = false;
};

}  // namespace wick::sampler
