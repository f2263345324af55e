#include "sampler/program.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <span>

#include "base/log.hpp"
#include "base/text.hpp"
#include "sampler/expected_runtimes.hpp"
#include "sampler/kernel_types.hpp"
#include "sampler/kernel_version.hpp"
#include "sampler/preflight.hpp"
#include "wick/abi.h"

// After abi.h, whose types it names.
#include "wick.skel.h"

namespace wick::sampler {
namespace {

// The kernel fixes its inode number.
constexpr ino_t first_pid_namespace = 0xeffffffc;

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
uint32_t ring_bytes(const Options& options) {
  constexpr uint64_t typical_sample_bytes = 512;
  const auto cpus = static_cast<uint64_t>(sysconf(_SC_NPROCESSORS_ONLN));
  // A probe may take a few hundred samples a second on each CPU.
  const uint64_t rate = options.rate + (options.types == TypeSet{ProfileType::Cpu} ? 0 : 1000);
  // A recording may be mostly a program's start, when each sample needs a new table. Half of this
  // holds 200 late walks of 20 KiB while the agent builds them.
  const uint64_t least = options.is_recording ? 8 << 20 : 0;
  const uint64_t wanted = std::bit_ceil(std::max(least, 2 * cpus * rate * typical_sample_bytes));
  const uint64_t most = std::bit_floor(std::min<uint64_t>(options.memory_limit / 8, 64 << 20));
  return static_cast<uint32_t>(std::max<uint64_t>(1 << 20, std::min(wanted, most)));
}

// Old kernels' own figure leaves out a ring buffer's pages and a hash table's overhead.
uint64_t bytes_of(const bpf_map* map) {
  constexpr uint64_t hash_entry_bytes = 64;
  const uint64_t entries = bpf_map__max_entries(map);
  const uint64_t value = bpf_map__value_size(map);
  switch (bpf_map__type(map)) {
    case BPF_MAP_TYPE_RINGBUF:
      return entries;
    case BPF_MAP_TYPE_PERCPU_ARRAY:
      return entries * value * libbpf_num_possible_cpus();
    case BPF_MAP_TYPE_HASH:
    case BPF_MAP_TYPE_LRU_HASH:
      return entries * (hash_entry_bytes + bpf_map__key_size(map) + value);
    default:
      return entries * value;
  }
}

// Wick holds a descriptor per CPU and per sampled file. Linux 5.10 counts maps as locked memory.
void raise_limits() {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

Result<wick_settings> settings_for(const Options& options) {
  struct stat pid_namespace{};
  if (stat("/proc/self/ns/pid", &pid_namespace) != 0) {
    return fail_errno("cannot identify this PID namespace");
  }
  wick_settings settings{
      .systemd_hierarchy = process::naming_hierarchy(),
      .scope_kind = options.pids.empty() ? WICK_SCOPE_NAMESPACE : WICK_SCOPE_PROCESSES,
      .pid_namespace = static_cast<uint32_t>(pid_namespace.st_ino),
      .ring_bytes = ring_bytes(options),
      .page_bytes = static_cast<uint32_t>(sysconf(_SC_PAGESIZE)),
      .reads_context = options.sample_labels,
      .records_events = !options.is_recording,
  };
  if (options.cgroup) {
    settings.scope_kind = WICK_SCOPE_CGROUP;
    settings.scope_hierarchy = options.cgroup->hierarchy;
    settings.scope_cgroup_id = options.cgroup->id;
  }
  return settings;
}

}  // namespace

Failure load_failure(int code) {
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  if (code == EPERM && counts_maps_as_locked() && locked.rlim_cur != RLIM_INFINITY) {
    return fail(ErrorKind::Failed,
                "the kernel refused to load a BPF program. Linux 5.10 counts its maps as locked "
                "memory, which is limited to {} KiB here: raise the limit (LimitMEMLOCK=, ulimit "
                "-l) or grant CAP_SYS_RESOURCE.",
                locked.rlim_cur >> 10);
  }
  if (code == EPERM) return refused_by_kernel("load a BPF program");
  return fail(ErrorKind::Failed,
              "{}. Wick needs Linux 5.10 or later with matching BTF; --log-level debug shows the "
              "kernel's reason.",
              system_failure(code, "cannot load the BPF program").value().message);
}

Program::Program(Skeleton skeleton, const Options& options, Fd kernel_types, WalkerLoader walkers,
                 std::shared_ptr<PerfBroker> broker)
    : skeleton_(std::move(skeleton)),
      btf_path_(open_options(options).btf_custom_path),
      kernel_types_(std::move(kernel_types)),
      walkers_(std::move(walkers)),
      timers_(std::move(broker), bpf_program__fd(skeleton_->progs.wick_sample),
              Fd(fcntl(bpf_program__fd(skeleton_->progs.wick_softirq), F_DUPFD_CLOEXEC, 0))) {
  const bpf_map* map = nullptr;
  while ((map = bpf_object__next_map(skeleton_->obj, map)) != nullptr) map_bytes_ += bytes_of(map);
}

Result<Program> Program::load(const Options& options, std::shared_ptr<PerfBroker> broker) {
  raise_limits();
  libbpf_set_print(log_libbpf);
  const bpf_object_open_opts how = open_options(options);
  Skeleton skeleton(wick_bpf__open_opts(&how), wick_bpf__destroy);
  if (!skeleton) return load_failure(errno);
  // If this fails, loading with all the types says why.
  std::string path = how.btf_custom_path;
  Fd types = select_kernel_types(path.c_str(), *bpf_object__btf(skeleton->obj)).value_or(Fd());
  if (types) path = fmt::format("/proc/self/fd/{}", types.get());
  WalkerLoader walkers(expected_runtimes(options));
  if (const int error = walkers.reopen(*skeleton->skeleton, path)) return load_failure(error);

  const wick_settings settings = TRY(settings_for(options));
  const bool follows_forks = settings.scope_kind == WICK_SCOPE_PROCESSES;
  skeleton->rodata->settings = settings;
  bpf_map__set_max_entries(skeleton->maps.records, settings.ring_bytes);
  bpf_map__set_max_entries(skeleton->maps.seeded, follows_forks ? WICK_MAX_SEEDED_PROCESSES : 1);
  bpf_map__set_max_entries(skeleton->maps.descendants, follows_forks ? WICK_PID_LIMIT / 64 : 1);
  bpf_program__set_autoload(skeleton->progs.wick_fork, follows_forks);
  const bool is_whole_host = !options.has_scope() && settings.pid_namespace == first_pid_namespace;
  bpf_program__set_autoload(skeleton->progs.wick_softirq, is_whole_host);
  if (const int error = walkers.load(*skeleton->skeleton, path)) return load_failure(error);

  if (!options.has_scope() && !is_whole_host && !options.is_recording) {
    broker->share_timers(options, settings.pid_namespace);
  }
  if (follows_forks) {
    skeleton->links.wick_fork = bpf_program__attach(skeleton->progs.wick_fork);
    if (skeleton->links.wick_fork == nullptr) return fail_errno("cannot follow forks");
  }
  return Program(std::move(skeleton), options, std::move(types), std::move(walkers),
                 std::move(broker));
}

bpf_object_open_opts Program::open_options(const Options& options) {
  bpf_object_open_opts how{.sz = sizeof how};
  // Given a path, libbpf never searches the modules' BTF, which would need CAP_SYS_ADMIN.
  how.btf_custom_path = options.kernel_types();
  return how;
}

wick_settings Program::settings() const {
  return skeleton_->rodata->settings;
}

Result<> Program::choose_walkers(bpf_object_skeleton& other) const {
  if (const int error = walkers_.reopen(other, btf_path_)) return load_failure(error);
  return {};
}

Result<> Program::load_beside(bpf_object_skeleton& other) {
  bpf_map* map = nullptr;
  while ((map = bpf_object__next_map(*other.obj, map)) != nullptr) {
    const bpf_map* shared = bpf_object__find_map_by_name(skeleton_->obj, bpf_map__name(map));
    if (shared == nullptr || shared == skeleton_->maps.scratch || bpf_map__is_internal(map)) {
      const bool grows = (bpf_map__map_flags(map) & BPF_F_NO_PREALLOC) != 0;
      map_bytes_ += grows || bpf_map__fd(map) >= 0 ? 0 : bytes_of(map);
    } else if (const int error = bpf_map__reuse_fd(map, bpf_map__fd(shared)); error != 0) {
      return load_failure(-error);
    }
  }
  if (const int error = walkers_.load(other, btf_path_)) return load_failure(error);
  return {};
}

void Program::use_walkers(uint64_t runtimes) {
  walkers_.update(runtimes);
  const auto switched = timers_.set_program(bpf_program__fd(skeleton_->progs.wick_sample));
  if (!switched) log::warning("a runtime's stacks will lack frames: {}", switched.error().message);
}

Maps Program::maps() const {
  const auto& maps = skeleton_->maps;
  return {bpf_map__fd(maps.records),          bpf_map__fd(maps.files),
          bpf_map__fd(maps.chunks),           bpf_map__fd(maps.segments),
          bpf_map__fd(maps.seeded),           bpf_map__fd(maps.descendants),
          bpf_map__fd(maps.process_runtimes), bpf_map__fd(maps.file_runtimes),
          bpf_map__fd(maps.generated_rules),  bpf_map__fd(maps.process_contexts)};
}

void Program::forget_mappings() {
  const bpf_map* map = skeleton_->maps.remembered_mappings;
  uint32_t count = bpf_map__max_entries(map);
  std::vector<uint32_t> slots(count);
  std::iota(slots.begin(), slots.end(), 0);
  const std::vector<uint8_t> zeros(size_t{count} * bpf_map__value_size(map));
  bpf_map_update_batch(bpf_map__fd(map), slots.data(), zeros.data(), &count, nullptr);
}

uint64_t Program::lost_samples() const {
  const uint32_t only = 0;
  uint64_t count = 0;
  bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.lost_samples), &only, &count);
  return count;
}

}  // namespace wick::sampler
