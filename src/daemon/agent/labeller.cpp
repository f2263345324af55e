#include "agent/labeller.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "application/names.hpp"
#include "base/text.hpp"

namespace wick::agent {
namespace {

using discovery::Knowledge;

// The name it was started by, as its users know it: Debian's redis-server is a link to
// redis-check-rdb.
std::string_view name_as_started(const sampler::ProcessInfo& process) {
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
  if (hosted.version) program.version = *hosted.version;
  if (!hosted.name.empty()) program.name = hosted.name;
  program.own_code = hosted.own_code;
  if (program.known < Knowledge::Executable || hosted.runtime.empty()) return;
  program.known = hosted.name.empty() ? Knowledge::Runtime : Knowledge::All;
}

discovery::Program program_of(const sampler::ProcessInfo& process) {
  discovery::Program program{std::string(application::without_release(name_as_started(process))),
                             process.name};
  program.known = Knowledge::Cgroup;
  if (process.executable) {
    program.known = process.executable->is_go ? Knowledge::All : Knowledge::Executable;
    program.executable = process.executable->path;
    program.version = process.executable->version;
    if (process.executable->is_go) program.runtime = "go";
    program.own_code = process.executable->go_module;
    program.go_revision = process.executable->go_revision;
  }
  if (process.loaded) add_hosted(program, *process.loaded);
  if (process.hosted) add_hosted(program, *process.hosted);
  return program;
}

// A later description can say less: the command line goes first when a process ends.
void keep_learnt(discovery::Program& program, const discovery::Program& before) {
  if (application::is_loader(program.executable) && application::is_loader(program.name) &&
      before.executable == program.executable) {
    add_hosted(program, {{}, before.name, before.version});
  }
  if (before.known <= program.known || before.known < Knowledge::Executable) return;
  if (!before.runtime.empty())
    add_hosted(program, {before.runtime, before.name, before.version, before.own_code});
  if (program.runtime == before.runtime) program.known = before.known;
}

// The kernel's name for a process is that of its file, but an interpreter may have run any script.
discovery::Program like(discovery::Program twin) {
  const bool is_compiled = (twin.runtime.empty() || twin.runtime == "go") && !is_launcher(twin);
  const bool is_named_so = is_compiled && twin.name.starts_with(twin.process);
  twin.known = is_named_so ? Knowledge::Name : Knowledge::Cgroup;
  return twin;
}

std::shared_ptr<const discovery::Place> nowhere() {
  static const auto place = std::make_shared<const discovery::Place>();
  return place;
}

// So that a query of history can say why it reads low.
void note_lost_labels(const Labels& had, const Labels& has, std::set<Gap>& gaps) {
  constexpr size_t max_named_gaps = 512;
  if (had == has) return;
  const std::string& service = had.at("service_name");
  const bool has_name = service == has.at("service_name");
  gaps.insert({gaps.size() < max_named_gaps ? service : "",
               {},
               fmt::format("{}, because the agent was short of series; raise --max-series",
                           has_name ? "lost their version and pod" : "went under \"other\""),
               has_name ? LostLabels::VersionAndPod : LostLabels::ServiceName});
}

discovery::Options with_instance(discovery::Options options, const discovery::Places& places) {
  options.labels.try_emplace("instance", places.instance());
  return options;
}

}  // namespace

bool is_gone(uint32_t pid) {
  return getpgid(static_cast<pid_t>(pid)) < 0 && errno == ESRCH;
}

bool is_launcher(const discovery::Program& program) {
  return application::is_launcher(program.executable);
}

Labeller::Labeller(discovery::Options options, int64_t period_ns,
                   std::shared_ptr<sandbox::Sandbox> sandbox)
    : places_(options, std::move(sandbox)),
      options_(with_instance(std::move(options), places_)),
      series_(options_.max_series, options_.labels),
      period_(period_ns) {}

bool Labeller::finds_same_places(const discovery::Options& options) const {
  const auto sources = [](const discovery::Options& each) {
    return std::tie(each.pod_name, each.pod_namespace, each.host_root, each.container_dirs);
  };
  return sources(options) == sources(options_);
}

void Labeller::reconfigure(discovery::Options options, int64_t period_ns) {
  options_ = with_instance(std::move(options), places_);
  series_ = {options_.max_series, options_.labels};
  period_ = Duration(period_ns);
  identities_.clear();
}

Identity Labeller::label(const sampler::ProcessInfo& process, const Identity& before) {
  if (process.is_kernel_thread) return identify(nowhere(), {"kernel", process.name});
  auto place = find_place(process);
  // An identity holds its place, so no other can have that address while the entry lasts.
  const std::string likeness = fmt::format("{} {}", fmt::ptr(place.get()), process.name);
  const Identity* twin = process.executable ? nullptr : last_seen_.find(likeness);
  if (twin != nullptr) return identify(std::move(place), like((*twin)->program));
  discovery::Program program = program_of(process);
  if (before) keep_learnt(program, before->program);
  Identity identity = identify(std::move(place), std::move(program));
  if (process.executable) last_seen_.insert(likeness, identity);
  return identity;
}

Identity Labeller::label_unknown(std::string_view name) {
  return identify(nowhere(),
                  {std::string(name), std::string(name), {}, {}, {}, Knowledge::Nothing});
}

std::shared_ptr<const discovery::Place> Labeller::find_place(const sampler::ProcessInfo& process) {
  return places_.find(process.unified_cgroup, process.systemd_cgroup, process.key.pid,
                      steady_now());
}

Identity Labeller::with_runtime(const Identity& before, const sampler::HostedProgram& hosted) {
  discovery::Program program = before->program;
  add_hosted(program, hosted);
  return identify(before->place, std::move(program));
}

Identity Labeller::identify(std::shared_ptr<const discovery::Place> place,
                            discovery::Program program) {
  const std::string key =
      fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}{0}{8}", '\0', fmt::ptr(place.get()),
                  program.name, program.process, program.executable, program.version,
                  program.runtime, fmt::underlying(program.known), program.own_code);
  if (const Identity* known = identities_.find(key)) return *known;
  return identities_.insert(key, std::make_shared<const discovery::Identity>(discovery::identify(
                                     std::move(place), std::move(program), options_)));
}

void Labeller::limit_series(RawWindow& window) {
  if (options_.max_series == 0) return;
  auto found = std::exchange(window.series, {});
  const auto pids = std::exchange(window.pids, {});
  std::vector<std::pair<int64_t, decltype(found)::value_type*>> busiest;
  busiest.reserve(found.size());
  for (auto& series : found) busiest.emplace_back(cpu_samples(series.second), &series);
  std::ranges::sort(busiest, std::greater());
  series_.begin_window(steady_now());
  for (const auto& [samples, series] : busiest) {
    StackCounts& counts = series->second;
    const auto is_running = [&] {
      return std::ranges::any_of(
          pids, [&](const auto& each) { return each.first == &counts && !is_gone(each.second); });
    };
    const auto [placed, is_first] =
        window.series.try_emplace(series_.place(series->first, samples * period_, is_running));
    note_lost_labels(series->first, placed->first, window.gaps);
    if (is_first) std::swap(placed->second, counts);
    for (const auto& [stack, tally] : counts) window.add(placed->second[stack], tally);
  }
}

}  // namespace wick::agent
