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
  if (std::ranges::none_of(timers_, [](const Timer& timer) { return bool(timer.event); })) {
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
    timers_[cpu] = {{}, static_cast<int64_t>(seat_->ticks(cpu)), steady_now()};
    if (timers_[cpu].counted == 0 && !renew(cpu)) seat_.reset();
  }
  return seat_ != nullptr;
}

// The list of online CPUs would miss one that left and came back. A timer counts idle time too,
// and stops for good when its CPU leaves.
bool Timers::is_running(int cpu) {
  Timer& timer = timers_[cpu];
  const SteadyTime now = steady_now();
  int64_t count = 0;
  int64_t least = 0;
  if (seat_) {
    if (now - timer.checked_at < Duration(3 * period_ns_)) return true;
    count = static_cast<int64_t>(seat_->ticks(cpu));
  } else {
    if (!timer.event || read(timer.event.get(), &count, sizeof count) <= 0) return false;
    least = Duration(now - timer.checked_at).count() / 2;
  }
  timer.checked_at = now;
  return count - std::exchange(timer.counted, count) > least;
}

Result<> Timers::renew(int cpu) {
  Fd event = broker_->open_timer(cpu, period_ns_);
  if (!event && errno == ENODEV) {
    timers_[cpu].event.reset();
    return {};
  }
  if (!event && (errno == EPERM || errno == EACCES)) return refused_by_kernel("open a CPU timer");
  const int program = seat_ ? seat_->relay() : program_;
  if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0 ||
      ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
    return fail_errno("cannot start the timer of CPU {}", cpu);
  }
  if (seat_) {
    TRY(seat_->hand_over(cpu, event));
    timers_[cpu] = {{}, static_cast<int64_t>(seat_->ticks(cpu)), steady_now()};
  } else {
    timers_[cpu] = {std::move(event), 0, steady_now()};
  }
  return {};
}

}  // namespace wick::sampler
