#include "agent/service_versions.hpp"

#include <algorithm>
#include <filesystem>

#include "application/names.hpp"
#include "base/files.hpp"
#include "process/family.hpp"

namespace wick::agent {
namespace {

using namespace std::chrono_literals;
using application::is_among;

// These start a service and stay beside it.
constexpr std::string_view wrappers =
    "(sd-pam) PM2 ash bash busybox catatonit chamber concurrently cross-env dash docker-init "
    "doppler dotenv dumb-init env envconsul flock foreman forever go gosu honcho infisical init "
    "make nice nodemon npm npm-cli npx npx-cli op pause pipenv pm2 pm2-runtime pnpm poetry runc "
    "runsv runsvdir runuser s6-supervise s6-svscan setpriv sh sleep su su-exec sudo supervisord "
    "systemd systemd-executor time timeout tini tini-static uv vault wrapper xargs yarn zsh";
constexpr std::string_view folders_of_tools = "/bin /sbin /usr/bin /usr/sbin";

// How long another program must run alone before it is taken for the service's new main program.
constexpr Duration successor_wait = 3s;
// The same for one of the system's tools, or for one that ran beside the old main program.
constexpr Duration helper_wait = 5min;
constexpr Duration joint_start = 10s;
constexpr int max_ancestors = 8;

bool is_wrapper(std::string_view name, std::string_view executable) {
  return is_among(name, wrappers) || is_among(base_name(executable), wrappers);
}

bool is_system_tool(const discovery::Program& program) {
  return program.runtime.empty() &&
         is_among(application::folder_of(program.executable), folders_of_tools);
}

bool may_be_main(const discovery::Program& program) {
  const bool is_starting = is_launcher(program) && program.runtime.empty();
  return program.known >= discovery::Knowledge::Executable && !is_starting &&
         !is_wrapper(program.name, program.executable);
}

// Whether another program of its unit or container started it. That may be too idle to be sampled.
bool has_master(const Process& process) {
  const discovery::Identity& identity = *process.identity;
  if (!identity.is_named_by_place) return false;
  const std::string cgroup = fmt::format("/{}\n", base_name(identity.place->cgroup));
  std::string pid = std::to_string(process.parent);
  for (int step = 0; step < max_ancestors; ++step) {
    const std::string folder = "/proc/" + pid;
    if (read_file(folder + "/cgroup", 64 << 10).value_or("").find(cgroup) == std::string::npos)
      break;
    std::error_code error;
    const std::string executable = std::filesystem::read_symlink(folder + "/exe", error);
    const std::string name = process::status_field(pid, "Name").value_or("");
    if (!error && !executable.starts_with(identity.program.executable) &&
        !is_wrapper(name.substr(0, name.find(' ')), executable)) {
      return true;
    }
    pid = process::status_field(pid, "PPid").value_or("0");
  }
  return false;
}

std::string service_key(const Labels& labels) {
  std::string key;
  for (const char* name : {"service_name", "project", "namespace", "pod", "container", "unit"}) {
    const auto found = labels.find(name);
    key.append(found == labels.end() ? "" : found->second).append(1, '\0');
  }
  return key;
}

}  // namespace

bool ServiceVersions::may_succeed(const Main& main, const Process& process,
                                  sampler::SampleTime now) {
  if (main.program.empty()) return !has_master(process);
  if (process.pid == main.parent) return true;
  const bool is_tool = is_system_tool(process.identity->program);
  if (process.pid == main.pid) return !is_tool;
  // One script or supervisor started both, as when nginx stands before an application.
  if (main.is_tool && !is_tool && process.parent == main.parent && !is_gone(process.pid) &&
      process.started - main.started < joint_start) {
    return true;
  }
  if (main.last_alive == now || is_gone(process.pid)) return false;
  // One that was never seen running has no claim to be waited for.
  const bool is_helper =
      main.last_alive != sampler::SampleTime() && (is_tool || process.started < main.last_alive);
  return now - std::max(process.started, main.last_alive) >=
         (is_helper ? helper_wait : successor_wait);
}

void ServiceVersions::follow(Main& main, std::vector<const Process*> processes,
                             sampler::SampleTime now) {
  std::erase_if(processes, [](const Process* each) {
    const discovery::Program& program = each->identity->program;
    // An interpreter that ended before it could be asked for its script.
    const bool is_nameless = is_launcher(program) && program.known != discovery::Knowledge::All;
    return !may_be_main(program) || (is_nameless && is_gone(each->pid));
  });
  // Those that still run come first, and then the oldest.
  std::ranges::stable_sort(processes, {}, &Process::started);
  std::ranges::stable_partition(processes, [](const Process* each) { return !is_gone(each->pid); });
  const auto is_main = [&main](const Process* each) {
    return each->identity->program.name == main.program;
  };
  const auto adopt = [&](const Process& process) {
    main.program = process.identity->program.name;
    main.pid = process.pid;
    main.parent = process.parent;
    main.is_tool = is_system_tool(process.identity->program);
    main.started = process.started;
  };
  if (main.pid == 0 || is_gone(main.pid)) {
    const auto restarted = std::ranges::find_if(processes, is_main);
    if (restarted != processes.end()) adopt(**restarted);
  }
  if (main.pid != 0 && !is_gone(main.pid)) main.last_alive = now;
  for (const Process* each : processes) {
    if (is_main(each) || !may_succeed(main, *each, now)) continue;
    adopt(*each);
    main.version.clear();
    main.last_alive = is_gone(each->pid) ? sampler::SampleTime() : now;
    if (!main.is_tool) break;
  }
  const Process* newest = nullptr;
  for (const Process* each : processes) {
    if (is_main(each) && !each->identity->program.version.empty() &&
        (newest == nullptr || each->started >= newest->started)) {
      newest = each;
    }
  }
  if (newest != nullptr) main.version = newest->identity->program.version;
}

void ServiceVersions::unify(RawWindow& window, std::span<const Member> members,
                            sampler::SampleTime now) {
  std::map<std::string, std::vector<const Member*>> services;
  for (const Member& member : members) {
    if (member.identity->has_version_of_program)
      services[service_key(member.identity->labels)].push_back(&member);
  }
  std::map<const StackCounts*, std::string> new_versions;
  for (const auto& [key, all] : services) {
    Main* main = mains_.find(key);
    if (main == nullptr) main = &mains_.insert(key, {});
    std::vector<const Process*> processes;
    for (const Member* member : all) {
      // Its exec may have made it another service.
      const Identity& current = member->process->identity;
      if (current == member->identity || service_key(current->labels) == key)
        processes.push_back(member->process.get());
    }
    follow(*main, processes, now);
    const bool runs = main->last_alive == now || std::ranges::any_of(all, [&](const Member* each) {
                        return each->identity->program.name == main->program;
                      });
    std::set<const StackCounts*> kept;
    for (const Member* member : all) {
      const discovery::Program& program = member->identity->program;
      const bool is_main = program.name == main->program ||
                           (member->process->pid == main->pid && may_be_main(program) &&
                            (program.runtime.empty() || program.runtime == "go"));
      // A shell that is a service by itself has nothing to be a helper of.
      const bool is_alone = main->program.empty() && !member->identity->is_named_by_place &&
                            member->identity->labels.at("service_name") == program.name;
      if (is_alone || (is_main && !program.version.empty())) kept.insert(member->counts);
      new_versions[member->counts] = runs ? main->version : "";
    }
    for (const StackCounts* counts : kept) new_versions.erase(counts);
  }
  if (new_versions.empty()) return;

  std::map<const StackCounts*, const StackCounts*> moved;
  std::map<Labels, StackCounts> series;
  while (!window.series.empty()) {
    auto node = window.series.extract(window.series.begin());
    const StackCounts* counts = &node.mapped();
    if (const auto found = new_versions.find(counts); found != new_versions.end()) {
      node.key()["version"] = found->second;
      if (found->second.empty()) node.key().erase("version");
    }
    auto placed = series.insert(std::move(node));
    moved[counts] = &placed.position->second;
    if (placed.inserted) continue;
    for (const auto& [stack, tally] : placed.node.mapped())
      window.add(placed.position->second[stack], tally);
  }
  window.series = std::move(series);
  for (auto& [counts, pid] : window.pids) counts = moved[counts];
}

}  // namespace wick::agent
