#include "agent/labeller.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace wick::agent {
namespace {

// The name it was started by, as its users know it: Debian's redis-server is a link to
// redis-check-rdb.
std::string_view program_name(const sampler::ProcessInfo& process) {
  const std::string_view started_as = process.started_as;
  const bool says_nothing = started_as.starts_with("/proc/") || started_as.starts_with("/dev/fd/");
  if (!says_nothing && !base_name(started_as).empty()) return base_name(started_as);
  if (process.executable && !base_name(process.executable->path).empty()) {
    return base_name(process.executable->path);
  }
  return process.name;
}

void add_hosted(discovery::Program& program, const sampler::HostedProgram& hosted) {
  if (!hosted.runtime.empty()) program.runtime = hosted.runtime;
  if (!hosted.version.empty()) program.version = hosted.version;
  if (!hosted.name.empty()) program.name = hosted.name;
}

discovery::Program program_of(const sampler::ProcessInfo& process) {
  discovery::Program program{std::string(program_name(process)), process.name};
  if (process.executable) {
    program.executable = process.executable->path;
    program.version = process.executable->version;
    if (process.executable->is_go) program.runtime = "go";
  }
  if (process.hosted) add_hosted(program, *process.hosted);
  return program;
}

discovery::Options with_instance(discovery::Options options, const discovery::Places& places) {
  options.labels.try_emplace("instance", places.instance());
  return options;
}

}  // namespace

Labeller::Labeller(discovery::Options options, int64_t period_ns)
    : places_(options),
      options_(with_instance(std::move(options), places_)),
      series_(options_.max_series, options_.labels),
      period_(period_ns) {}

Identity Labeller::label(const sampler::ProcessInfo& process) {
  if (process.is_kernel_thread) {
    static const auto nowhere = std::make_shared<const discovery::Place>();
    return identify(nowhere, {"kernel", process.name});
  }
  auto place =
      places_.find(process.unified_cgroup, process.systemd_cgroup, process.key.pid, steady_now());
  // An identity holds its place, so no other can have that address while the entry lasts.
  const std::string likeness = fmt::format("{} {}", fmt::ptr(place.get()), process.name);
  const Identity* twin = process.executable ? nullptr : last_seen_.find(likeness);
  if (twin != nullptr) return *twin;
  Identity identity = identify(std::move(place), program_of(process));
  if (process.executable) last_seen_.insert(likeness, identity);
  return identity;
}

Identity Labeller::with_runtime(const Identity& before, const sampler::HostedProgram& hosted) {
  discovery::Program program = before->program;
  add_hosted(program, hosted);
  return identify(before->place, std::move(program));
}

Identity Labeller::identify(std::shared_ptr<const discovery::Place> place,
                            discovery::Program program) {
  const std::string key =
      fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}", '\0', fmt::ptr(place.get()), program.name,
                  program.process, program.executable, program.version, program.runtime);
  if (const Identity* known = identities_.find(key)) return *known;
  return identities_.insert(key, std::make_shared<const discovery::Identity>(discovery::identify(
                                     std::move(place), std::move(program), options_)));
}

void Labeller::limit_series(RawWindow& window) {
  if (options_.max_series == 0) return;
  auto found = std::exchange(window.series, {});
  std::vector<std::pair<int64_t, decltype(found)::value_type*>> busiest;
  for (auto& series : found) {
    int64_t samples = 0;
    for (const auto& [stack, count] : series.second) {
      samples += stack.type == ProfileType::Cpu ? count : 0;
    }
    busiest.emplace_back(samples, &series);
  }
  std::ranges::sort(busiest, std::greater());
  series_.begin_window(steady_now());
  for (const auto& [samples, series] : busiest) {
    StackCounts& counts = series->second;
    const auto [placed, is_first] =
        window.series.try_emplace(series_.place(series->first, samples * period_));
    if (is_first) std::swap(placed->second, counts);
    for (const auto& [stack, count] : counts) placed->second[stack] += count;
  }
}

}  // namespace wick::agent
