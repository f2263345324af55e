#include "sampler/perf_events.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::sampler {

bool timers_need_admin() {
  const std::string level = read_file("/proc/sys/kernel/perf_event_paranoid", 64).value_or("");
  return parse_integer<int>(trim(level)).value_or(3) > 2;
}

Fd open_cpu_timer(int cpu, int64_t period_ns, bool counts_idle) {
  perf_event_attr timer{};
  timer.type = PERF_TYPE_SOFTWARE;
  timer.size = sizeof timer;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = static_cast<uint64_t>(period_ns);
  timer.disabled = 1;
  timer.exclude_idle = counts_idle ? 0 : 1;
  return Fd(
      static_cast<int>(syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

Fd open_process_uprobe(int64_t pid, int file, uint64_t offset) {
  const auto text = read_file("/sys/bus/event_source/devices/uprobe/type", 64);
  const auto type = parse_integer<uint32_t>(trim(text.value_or("")));
  // A pid of -1 would mean every process.
  if (!type || pid <= 0 || pid > INT32_MAX) {
    errno = EOPNOTSUPP;
    return {};
  }
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  perf_event_attr probe{};
  probe.type = *type;
  probe.size = sizeof probe;
  probe.uprobe_path = reinterpret_cast<uint64_t>(path.c_str());
  probe.probe_offset = offset;
  return Fd(static_cast<int>(
      syscall(SYS_perf_event_open, &probe, static_cast<int>(pid), -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace wick::sampler
