// One timer on each online CPU, each running the BPF program. They are the node's shared ones
// whenever those can be had. The collector's thread.
#pragma once

#include <memory>
#include <vector>

#include "sampler/perf_broker.hpp"

namespace wick::sampler {

class Timers {
 public:
  // With a `softirq_program`, each CPU has a second timer for that, which also ticks while it
  // idles.
  Timers(std::shared_ptr<PerfBroker> broker, int program, Fd softirq_program)
      : broker_(std::move(broker)),
        program_(program),
        softirq_program_(std::move(softirq_program)) {}

  [[nodiscard]] Result<> start(uint32_t rate);
  // Running timers are replaced, each new one starting before the old one stops.
  [[nodiscard]] Result<> set_program(int program);
  void stop();

  // Gives a timer to each CPU that has come online, or has been offline and so lost its own.
  void follow_cpus();

 private:
  // Neither is there for an offline CPU, or while the timers are shared.
  struct OwnTimers {
    Fd busy;
    Fd idle;
  };

  [[nodiscard]] Result<> renew_all();
  bool move_to_shared();
  bool is_running(int cpu) const;
  [[nodiscard]] Result<> renew(int cpu);
  // Invalid for an offline CPU.
  [[nodiscard]] Result<Fd> start_timer(int cpu, int program, bool counts_idle);

  std::shared_ptr<PerfBroker> broker_;
  SharedTimers::Seat seat_;
  int program_;
  Fd softirq_program_;
  int64_t period_ns_ = 0;
  std::vector<OwnTimers> timers_;  // by CPU
  bool warned_ = false;
};

}  // namespace wick::sampler
