#include "sampler/timers.hpp"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "base/log.hpp"
#include "profile/period.hpp"
#include "sampler/preflight.hpp"

namespace wick::sampler {

Result<> Timers::start(uint32_t rate) {
  period_ns_ = drifting_period_ns(rate);
  timers_.resize(std::max(0, libbpf_num_possible_cpus()));
  seat_.reset();
  if (move_to_shared()) return {};
  TRY(renew_all());
  if (std::ranges::none_of(timers_, [](const OwnTimers& own) { return bool(own.busy); })) {
    return fail(ErrorKind::Failed, "cannot start a timer on any CPU");
  }
  return {};
}

Result<> Timers::set_program(int program) {
  if (std::exchange(program_, program) == program) return {};
  return seat_ ? seat_->set_program(program) : renew_all();
}

void Timers::stop() {
  timers_.clear();
  seat_.reset();
}

void Timers::follow_cpus() {
  if (seat_ && !seat_->is_seated()) seat_.reset();
  // After a reload, the sampler that had the seat has gone by now.
  if (!seat_ && !timers_.empty()) move_to_shared();
  for (int cpu = 0; cpu < std::ssize(timers_); ++cpu) {
    if (is_running(cpu)) continue;
    const auto renewed = renew(cpu);
    if (!renewed && !std::exchange(warned_, true)) {
      log::warning("CPU {} is not sampled: {}", cpu, renewed.error().message);
    }
  }
}

Result<> Timers::renew_all() {
  for (int cpu = 0; cpu < std::ssize(timers_); ++cpu) TRY(renew(cpu));
  return {};
}

bool Timers::move_to_shared() {
  if (SharedTimers* shared = broker_->shared_timers()) {
    seat_ = shared->take_seat(period_ns_, program_);
  }
  for (int cpu = 0; seat_ && cpu < std::ssize(timers_); ++cpu) {
    timers_[cpu] = {};
    if (!is_running(cpu) && !renew(cpu)) seat_.reset();
  }
  return seat_ != nullptr;
}

// The list of online CPUs would miss one that left and came back. A timer counts idle time too,
// and stops for good when its CPU leaves.
bool Timers::is_running(int cpu) const {
  const auto nanoseconds = [&]() -> uint64_t {
    if (seat_) return seat_->clock(cpu);
    uint64_t count = 0;
    return read(timers_[cpu].busy.get(), &count, sizeof count) > 0 ? count : 0;
  };
  const uint64_t before = nanoseconds();
  return nanoseconds() != before;
}

Result<> Timers::renew(int cpu) {
  OwnTimers started{TRY(start_timer(cpu, seat_ ? seat_->relay() : program_, false))};
  if (seat_) return started.busy ? seat_->hand_over(cpu, started.busy) : Result<>();
  if (softirq_program_) started.idle = TRY(start_timer(cpu, softirq_program_.get(), true));
  timers_[cpu] = std::move(started);
  return {};
}

Result<Fd> Timers::start_timer(int cpu, int program, bool counts_idle) {
  Fd event = broker_->open_timer(cpu, period_ns_, counts_idle);
  if (!event && errno == ENODEV) return event;
  if (!event && (errno == EPERM || errno == EACCES)) return refused_by_kernel("open a CPU timer");
  if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0 ||
      ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
    return fail_errno("cannot start the timer of CPU {}", cpu);
  }
  return event;
}

}  // namespace wick::sampler
