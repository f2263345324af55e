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
  for (int cpu = 0; cpu < std::ssize(timers_); ++cpu) TRY(renew(cpu));
  if (std::ranges::none_of(timers_, [](const Timer& timer) { return bool(timer.event); })) {
    return fail(ErrorKind::Failed, "cannot start a timer on any CPU");
  }
  return {};
}

Result<> Timers::set_program(int program) {
  if (std::exchange(program_, program) == program) return {};
  for (int cpu = 0; cpu < std::ssize(timers_); ++cpu) TRY(renew(cpu));
  return {};
}

void Timers::follow_cpus() {
  for (int cpu = 0; cpu < std::ssize(timers_); ++cpu) {
    if (is_running(timers_[cpu])) continue;
    const auto renewed = renew(cpu);
    if (!renewed && !std::exchange(warned_, true)) {
      log::warning("CPU {} is not sampled: {}", cpu, renewed.error().message);
    }
  }
}

// The list of online CPUs would miss one that left and came back. A timer counts idle time too,
// and stops for good when its CPU leaves.
bool Timers::is_running(Timer& timer) {
  int64_t nanoseconds = 0;
  if (!timer.event || read(timer.event.get(), &nanoseconds, sizeof nanoseconds) <= 0) return false;
  const SteadyTime now = steady_now();
  const Duration before = std::exchange(timer.counted, Duration(nanoseconds));
  return timer.counted - before > (now - std::exchange(timer.checked_at, now)) / 2;
}

Result<> Timers::renew(int cpu) {
  Fd event = broker_->open_timer(cpu, period_ns_);
  if (!event && errno == ENODEV) {
    timers_[cpu] = {};
    return {};
  }
  if (!event && (errno == EPERM || errno == EACCES)) return refused_by_kernel("open a CPU timer");
  if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program_) != 0 ||
      ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
    return fail_errno("cannot start the timer of CPU {}", cpu);
  }
  timers_[cpu] = {std::move(event), {}, steady_now()};
  return {};
}

}  // namespace wick::sampler
