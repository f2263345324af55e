#include "application/applications.hpp"

#include <algorithm>

#include "application/names.hpp"
#include "application/native.hpp"
#include "base/hash.hpp"
#include "elf/contents_id.hpp"
#include "process/family.hpp"
#include "profile/version.hpp"

namespace wick::application {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_generations = 8;
constexpr size_t max_periods = 4;
constexpr size_t max_program_name_bytes = 200;
constexpr Duration longest_reading = 5s;
constexpr Duration longest_debt = 5min;
// The kernel keeps only the time of a fork. The exec follows at once, or after a script has
// prepared the files.
constexpr Duration usual_exec_delay = 250ms;
constexpr Duration longest_exec_delay = 5min;

std::optional<Launch> parse_launch(const Host& host, Invocation invocation) {
  const std::string_view runtime = host.runtime;
  if (is_loader(invocation.executable) && !invocation.arguments.empty() &&
      is_loader(invocation.arguments[0])) {
    const Words rest = after_loader(invocation.arguments);
    invocation.arguments = std::vector(rest.begin(), rest.end());
  }
  if (invocation.arguments.empty()) return std::nullopt;
  if (runtime == "python") return python_launch(invocation);
  if (runtime == "node") return node_launch(invocation);
  if (runtime == "jvm") return java_launch(invocation);
  if (runtime == "php") return php_launch(invocation);
  if (runtime == "ruby") return ruby_launch(invocation);
  if (runtime == "perl") return perl_launch(invocation);
  if (runtime == "dotnet") return dotnet_launch(invocation);
  if (runtime == "beam") return beam_launch(invocation);
  if (!is_loader(invocation.executable)) return std::nullopt;
  const std::string& path = invocation.arguments[0];
  return Launch{Target::Executable, path, std::string(without_release(base_name(path)))};
}

// The process, and then each that it is a copy of.
std::vector<ProcessStart> forks_from(const ProcessStart& start) {
  std::vector<ProcessStart> family = {start};
  while (family.back().is_fork && family.size() < max_generations) {
    const auto parent = read_start(family.back().parent, family.back().parent);
    if (!parent || !parent->has_program_of(start)) break;
    family.push_back(*parent);
  }
  return family;
}

std::string service_name_of(const Launch& launch, const Reading& reading) {
  std::string name = reading.name.empty() ? launch.name : reading.name;
  name += name.empty() && !launch.role.empty() ? launch.role.substr(1) : launch.role;
  // Its module is generic, and so are all the folders around it.
  if (name.empty() && launch.kind == Target::PythonModule)
    name = launch.target.substr(0, launch.target.find('.'));
  return std::string(cut_utf8(repair_utf8(name), max_program_name_bytes));
}

// A missing script, or a module of the standard library, is as good as none.
bool takes_version_of_interpreter(const Launch& launch) {
  return launch.kind == Target::PythonScript || launch.kind == Target::NodeScript ||
         launch.kind == Target::Script || launch.kind == Target::BeamModules ||
         (launch.kind == Target::PythonModule && launch.name == launch.target &&
          !launch.has_workers && launch.role.empty());
}

// Each of php-fpm's pools is an application, which only its workers' title tells. The usual one
// keeps the master's name. Nothing for any other process.
std::optional<Program> find_pool(const Host& host) {
  if (host.runtime != "php") return std::nullopt;
  const std::string line =
      read_file(fmt::format("/proc/{}/cmdline", host.tid), 256 << 10).value_or("");
  const std::string_view title = trim(std::string_view(line).substr(0, line.find('\0')));
  constexpr std::string_view worker = "php-fpm: pool ";
  if (!title.starts_with("php-fpm: ")) return std::nullopt;
  const std::string_view pool = title.starts_with(worker) ? title.substr(worker.size()) : "www";
  if (pool == "www") return Program{"php", "php-fpm"};
  return Program{"php",
                 "php-fpm/" + std::string(cut_utf8(repair_utf8(pool), max_program_name_bytes))};
}

size_t executable_key(const Host& host) {
  return hash_text(sandbox::encode(host.executable_size, host.executable_modified_ns));
}

bool is_version(std::string_view text) {
  return text.size() <= elf::contents_id_digits &&
         text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace

Program Applications::find(const Host& host) {
  if (auto pool = find_pool(host)) return std::move(*pool);
  const auto start = read_start(host.pid, host.tid);
  if (!start) return of_ended(host);
  if (const Known* found = known(*start, host.runtime)) return found->program;
  Known examined = examine(host, *start);
  examined.start = *start;
  // A process that ends loses its arguments first.
  if (!examined.launch && !read_start(host.pid, host.tid)) return of_ended(host);
  if (examined.launch && examined.launch->kind == Target::Libraries && examined.program.version)
    with_libraries_.insert(executable_key(host), true);
  saved_.note(*start, examined.program.version.value_or(""));
  return processes_.insert(host.pid, std::move(examined)).program;
}

// The executable's version alone would read as another release.
Program Applications::of_ended(const Host& host) {
  const bool lacks_libraries = host.libraries == OwnLibraries::ByRunPath ||
                               with_libraries_.find(executable_key(host)) != nullptr;
  return {std::string(host.runtime), "", lacks_libraries ? std::optional("") : std::nullopt};
}

Applications::Known* Applications::known(const ProcessStart& start, std::string_view runtime) {
  Known* found = processes_.find(start.pid);
  return found != nullptr && found->is_settled && found->start.ticks == start.ticks &&
                 found->start.has_program_of(start) && found->program.runtime == runtime
             ? found
             : nullptr;
}

// Adds the process that spawned the family, if that is where the launch comes from.
std::shared_ptr<const Launch> Applications::find_launch(const Host& host,
                                                        std::vector<ProcessStart>& family) {
  if (const Known* first = known(family.back(), host.runtime); first && !first->launch) return {};
  for (uint32_t task = host.tid; family.size() < 2 * max_generations;) {
    const Invocation invocation = read_invocation(task, family.back(), reader_);
    if (!is_python_spawn(invocation.arguments)) {
      auto launch = parse_launch(host, invocation);
      if (!launch) launch = native_launch(invocation, host.libraries);
      if (!launch) return {};
      launch->first_folder = invocation.variable("PWD");
      return std::make_shared<const Launch>(std::move(*launch));
    }
    task = family.back().parent;
    const auto parent = read_start(task, task);
    if (!parent) return {};
    for (const ProcessStart& each : forks_from(*parent)) family.push_back(each);
    if (const Known* first = known(family.back(), host.runtime)) return first->launch;
  }
  return {};
}

Applications::Known Applications::examine(const Host& host, const ProcessStart& start) {
  std::vector<ProcessStart> family = forks_from(start);
  // The nearest that is known has the same code, unless it leaves loading that to its children.
  size_t nearest = 1;
  while (nearest < family.size() && known(family[nearest], host.runtime) == nullptr) ++nearest;
  const Known* elder = nearest < family.size() ? known(family[nearest], host.runtime) : nullptr;
  if (elder != nullptr && !elder->has_workers) return *elder;
  const auto launch = elder != nullptr ? elder->launch : find_launch(host, family);
  const Known* before = processes_.find(start.pid);
  const bool is_same_process = before != nullptr && before->start.ticks == start.ticks;
  const bool has_called_exec = is_same_process && !before->start.has_program_of(start);
  if (!launch) {
    // A program that turns out to embed a runtime is still the same release.
    const auto version =
        is_same_process && !has_called_exec ? before->program.version : std::nullopt;
    return {.program = {std::string(host.runtime), "", version}};
  }

  const ProcessStart& first = family.back();
  const Known* first_known = known(first, host.runtime);
  Known master = first_known != nullptr
                     ? *first_known
                     : load(host, first, launch, has_called_exec && family.size() == 1);
  if (launch->is_worker) pass_up(master, first.parent);
  if (family.size() == 1 || !master.has_workers) return master;
  Known worker = load(host, family[family.size() - 2], launch, false);
  worker.has_workers = false;
  pass_up(worker, first.pid);
  return worker;
}

Applications::Known Applications::load(const Host& host, const ProcessStart& start,
                                       const std::shared_ptr<const Launch>& launch,
                                       bool has_called_exec) {
  const int64_t now_ns = wall_now().time_since_epoch().count();
  const int64_t forked_ns = start.wall_ns();
  const bool may_be_late = has_called_exec || (start.has_reaped && !start.is_fork &&
                                               Duration(now_ns - forked_ns) < longest_exec_delay);
  const auto found = reading_at(host, *launch, may_be_late ? now_ns : forked_ns);
  const Reading reading = found.value_or(Reading());
  // What changed before the agent began may as well have changed under a running program.
  const bool is_current = Duration(reading.changed_ns - forked_ns) < usual_exec_delay ||
                          (may_be_late && reading.changed_ns > began_ns_);
  Known loaded{start,
               launch,
               {std::string(host.runtime), service_name_of(*launch, reading), reading.version,
                own_code_value({reading.own_code.begin(), reading.own_code.end()})},
               launch->has_workers && !launch->preloads && !reading.preloads,
               found && !reading.is_old};
  std::optional<std::string>& version = loaded.program.version;
  if (const std::string saved = saved_.find(start); !saved.empty() && !is_current) {
    version = saved;
  } else if (loaded.is_settled && version->empty() &&
             (launch->kind == Target::Libraries ||
              (is_current && takes_version_of_interpreter(*launch)))) {
    version.reset();
  } else if (!is_current) {
    // Its workers will tell.
    version = loaded.has_workers && !process::children_of(start.pid).empty() ? "" : unknown_version;
  }
  return loaded;
}

// Of the files as they were at that time, if they have been read so, and else as they are now.
Result<Reading> Applications::reading_at(const Host& host, const Launch& launch, int64_t time_ns) {
  const Fd root = TRY(sandbox::handle_through_proc(host.tid, "root"));
  const Fd cwd = TRY(sandbox::handle_through_proc(host.tid, "cwd"));
  const Credentials credentials = TRY(credentials_of(host.tid));
  // After an exec, these could be the rights of a set-user-id program with arguments of its
  // caller's choice.
  const Fd executable = TRY(sandbox::handle_through_proc(host.tid, "exe"));
  const FileIdentity running = TRY(sandbox::cached_status(executable.get())).identity;
  if (running.size != host.executable_size ||
      static_cast<uint64_t>(running.modified_ns) != host.executable_modified_ns) {
    return fail(ErrorKind::Gone, "the process runs another program by now");
  }
  const auto job = reading_job(root.get(), cwd.get(), credentials, launch);
  std::string key = job.bytes;
  for (const int folder : job.handles) {
    const sandbox::CachedStatus status = TRY(sandbox::cached_status(folder));
    key += sandbox::encode(status.mount_id, status.identity.device, status.identity.inode);
  }
  Readings* readings = readings_.find(hash_text(key));
  auto& [periods, budget] = readings != nullptr ? *readings : readings_.insert(hash_text(key), {});
  const auto later = std::ranges::find_if(
      periods, [time_ns](const Period& each) { return each.until_ns >= time_ns; });
  if (later != periods.end()) return later->reading;

  const SteadyTime began = steady_now();
  if (began < std::max(budget.ready_at(), budget_.ready_at()) && !periods.empty()) {
    const Reading& last = periods.back().reading;
    return Reading{last.name, "", last.own_code, 0, last.preloads, true};
  }
  // A first reading may run into debt, since rules need the name.
  if (began + longest_debt < budget_.ready_at())
    return fail(ErrorKind::Unavailable, "too many are starting");
  const int64_t until_ns = wall_now().time_since_epoch().count();
  auto reading = reader_.run(job, began + longest_reading);
  for (Budget* each : {&budget, &budget_}) each->charge(began, steady_now() - began);
  if (!reading) return reading;
  if (!is_version(reading->version)) reading->version.clear();
  // Files that were only touched, or checked out again, are still what they were.
  if (!periods.empty() && periods.back().reading.version == reading->version) {
    reading->changed_ns = std::min(reading->changed_ns, periods.back().reading.changed_ns);
    periods.pop_back();
  }
  if (periods.size() == max_periods) periods.erase(periods.begin());
  periods.push_back({*reading, until_ns});
  return reading;
}

// A process that only supervises has the version of its newest worker.
void Applications::pass_up(const Known& worker, uint32_t parent) {
  Known* master = processes_.find(parent);
  if (master == nullptr || !worker.is_settled || master->program.name != worker.program.name ||
      worker.start.ticks < master->newest_worker) {
    return;
  }
  master->newest_worker = worker.start.ticks;
  master->program = worker.program;
}

void Applications::forget_ended() {
  processes_.sweep_if([](uint32_t pid, const Known& /*known*/) { return process::has_ended(pid); });
  saved_.save();
}

}  // namespace wick::application
