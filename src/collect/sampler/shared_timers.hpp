// One set of timers for all the sidecars of a node. They belong to no agent: a BPF map holds them
// while any agent holds the map, and a relay passes each tick to the agent of the running task's
// PID namespace. docs/internals/shared-timers.md has the design. The collector's thread.
#pragma once

#include <memory>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "sampler/options.hpp"

namespace wick::sampler {

class SharedTimers {
 public:
  struct Vacate {
    void operator()(SharedTimers* timers) const;
  };
  // The ticks go to a program for as long as this lives.
  using Seat = std::unique_ptr<SharedTimers, Vacate>;

  struct Group {
    Fd relay, seats, timers;
  };

  // Joins the oldest group of this period, or founds one. Needs CAP_SYS_ADMIN.
  [[nodiscard]] static Result<std::unique_ptr<SharedTimers>> join(const Options& options,
                                                                  uint32_t pid_namespace);

  // Null if the period is another, or if a program has the seat already.
  Seat take_seat(int64_t period_ns, int program);
  // False if another agent in this namespace has taken over.
  bool is_seated() const;
  [[nodiscard]] Result<> set_program(int program);

  // What a timer must run before it is handed over, in place of any that its CPU had.
  int relay() const { return group_.relay.get(); }
  [[nodiscard]] Result<> hand_over(int cpu, const Fd& timer);
  // Differs from call to call if that CPU's timer runs.
  uint32_t clock(int cpu) const;

 private:
  Group group_;
  Fd own_programs_;
  Fd clock_program_;
  uint32_t seat_ = 0;
  uint32_t seat_program_id_ = 0;
  int64_t period_ns_ = 0;
  bool is_taken_ = false;
};

}  // namespace wick::sampler
