#include "sampler/program.hpp"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <span>

#include "base/log.hpp"
#include "base/text.hpp"
#include "sampler/preflight.hpp"
#include "wick/abi.h"

// After abi.h, whose types it names.
#include "wick.skel.h"

namespace wick::sampler {
namespace {

int log_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  char* text = nullptr;
  if (level == LIBBPF_DEBUG || !log::enabled(log::Level::Debug) ||
      vasprintf(&text, format, arguments) < 0) {
    return 0;
  }
  // The verifier's log can have a million lines, and gives its reason last.
  const auto lines = split(trim(text), '\n');
  for (const std::string_view line : std::span(lines).last(std::min<size_t>(lines.size(), 40))) {
    log::debug("{}", line);
  }
  free(text);
  return 0;
}

// Room for two seconds of typical samples, and never too little for a few late ones.
uint32_t ring_bytes(uint32_t rate) {
  constexpr uint64_t typical_sample_bytes = 512;
  const auto cpus = static_cast<uint64_t>(sysconf(_SC_NPROCESSORS_ONLN));
  const uint64_t wanted = std::bit_ceil(2 * cpus * rate * typical_sample_bytes);
  return static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1 << 20, 64 << 20));
}

Result<wick_settings> settings_for(const Options& options) {
  struct stat pid_namespace{};
  if (stat("/proc/self/ns/pid", &pid_namespace) != 0) {
    return fail_errno("cannot identify this PID namespace");
  }
  wick_settings settings{
      .systemd_hierarchy = process::hierarchy_with("name=systemd"),
      .scope_kind = options.pids.empty() ? WICK_SCOPE_NAMESPACE : WICK_SCOPE_PROCESSES,
      .pid_namespace = static_cast<uint32_t>(pid_namespace.st_ino),
      .ring_bytes = ring_bytes(options.rate),
  };
  if (options.cgroup) {
    settings.scope_kind = WICK_SCOPE_CGROUP;
    settings.scope_hierarchy = options.cgroup->hierarchy;
    settings.scope_cgroup_id = options.cgroup->id;
  }
  return settings;
}

Failure load_failure(int code) {
  if (code == EPERM) return refused_by_kernel("load a BPF program");
  return fail(ErrorKind::Failed,
              "{}. Wick needs Linux 5.10 or later with matching BTF; --log-level debug shows the "
              "kernel's reason.",
              system_failure(code, "cannot load the BPF program").value().message);
}

}  // namespace

Result<Program> Program::load(const Options& options) {
  auto timer_opener = TRY(TimerOpener::share());
  libbpf_set_print(log_libbpf);
  bpf_object_open_opts open_options{.sz = sizeof open_options};
  // Given a path, libbpf never searches the modules' BTF, which would need CAP_SYS_ADMIN.
  open_options.btf_custom_path =
      options.btf_path.empty() ? "/sys/kernel/btf/vmlinux" : options.btf_path.c_str();
  Skeleton skeleton(wick_bpf__open_opts(&open_options), wick_bpf__destroy);
  if (!skeleton) return load_failure(errno);

  const wick_settings settings = TRY(settings_for(options));
  const bool follows_forks = settings.scope_kind == WICK_SCOPE_PROCESSES;
  skeleton->rodata->settings = settings;
  bpf_map__set_max_entries(skeleton->maps.records, settings.ring_bytes);
  bpf_map__set_max_entries(skeleton->maps.seeded, follows_forks ? WICK_MAX_SEEDED_PROCESSES : 1);
  bpf_map__set_max_entries(skeleton->maps.descendants, follows_forks ? WICK_PID_LIMIT / 64 : 1);
  bpf_program__set_autoload(skeleton->progs.wick_fork, follows_forks);
  if (const int error = wick_bpf__load(skeleton.get()); error != 0) return load_failure(-error);

  if (follows_forks) {
    skeleton->links.wick_fork = bpf_program__attach(skeleton->progs.wick_fork);
    if (skeleton->links.wick_fork == nullptr) return fail_errno("cannot follow forks");
  }
  TRY(TimerOpener::shed_admin());
  return Program(std::move(skeleton), std::move(timer_opener));
}

Maps Program::maps() const {
  const auto& maps = skeleton_->maps;
  return {bpf_map__fd(maps.records),          bpf_map__fd(maps.files),
          bpf_map__fd(maps.chunks),           bpf_map__fd(maps.segments),
          bpf_map__fd(maps.seeded),           bpf_map__fd(maps.descendants),
          bpf_map__fd(maps.process_runtimes), bpf_map__fd(maps.file_runtimes)};
}

Result<> Program::start_timers(int64_t period_ns) {
  const int program = bpf_program__fd(skeleton_->progs.wick_sample);
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    Fd event = timer_opener_->open(cpu, period_ns);
    if (!event && errno == ENODEV) continue;  // offline
    if (!event && (errno == EPERM || errno == EACCES)) return refused_by_kernel("open a CPU timer");
    if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0 ||
        ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
      return fail_errno("cannot start the timer of CPU {}", cpu);
    }
    timers_.push_back(std::move(event));
  }
  if (timers_.empty()) return fail(ErrorKind::Failed, "cannot start a timer on any CPU");
  return {};
}

uint64_t Program::lost_samples() const {
  return __atomic_load_n(&skeleton_->bss->counters.lost_samples, __ATOMIC_RELAXED);
}

}  // namespace wick::sampler
