#include "agent/processes.hpp"

#include <unistd.h>

#include "base/files.hpp"

namespace wick::agent {
namespace {

using namespace std::chrono_literals;
using discovery::Decision;
using discovery::Knowledge;

// Longer than a container is given to start.
constexpr Duration longest_doubt = 7s;
// A launcher loads its runtime within this.
constexpr Duration runtime_start = 1s;
// So many walks would have met a runtime that Wick knows.
constexpr uint32_t samples_without_runtime = 100;

bool has_command_line(uint32_t pid) {
  const auto line = open_file(fmt::format("/proc/{}/cmdline", pid), 0);
  char first = 0;
  return line && read(line->get(), &first, 1) == 1;
}

}  // namespace

void Processes::reconfigure(discovery::Options options, int64_t period_ns) {
  labeller_.reconfigure(std::move(options), period_ns);
  known_.erase_if([this](const wick_process_key& /*key*/, std::shared_ptr<Process>& process) {
    set_identity(*process,
                 labeller_.identify(process->identity->place, process->identity->program));
    return false;
  });
}

void Processes::describe(const sampler::ProcessInfo& info) {
  const auto* found = known_.find(info.key);
  // A process on its way out has lost what it was labelled by.
  if (!info.executable && found != nullptr &&
      (*found)->identity->program.known != Knowledge::Nothing) {
    return;
  }
  Process& process =
      found != nullptr ? **found : *known_.insert(info.key, std::make_shared<Process>());
  process.pid = info.key.pid;
  process.had_executable = info.executable.has_value();
  process.parent = info.ids.parent_pid;
  // The kernel gives it by the clock that stands still during a suspend.
  process.started =
      sampler::SampleClock::now() - (steady_now() - SteadyTime(Duration(info.key.start_ns)));
  set_identity(process, labeller_.label(info, process.identity));
  const bool is_whole =
      process.identity->place->is_settled && (info.executable || info.is_kernel_thread);
  process.description = is_whole ? nullptr : std::make_unique<sampler::ProcessInfo>(info);
}

void Processes::add_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted) {
  if (const auto* found = known_.find(key)) {
    set_identity(**found, labeller_.with_runtime((*found)->identity, hosted));
  }
}

const std::shared_ptr<Process>& Processes::of(const sampler::RawSample& sample) {
  const auto* found = known_.find(sample.process);
  if (found == nullptr) {
    // Its description found the ring buffer full, and will come again.
    found = &known_.insert(sample.process, std::make_shared<Process>());
    (*found)->pid = sample.process.pid;
    (*found)->identity = labeller_.label_unknown(sample.process_name);
  }
  Process& process = **found;
  process.was_sampled = true;
  // In execve, the next program's name comes a moment before it counts as another process.
  const bool is_between_programs = process.had_executable && sample.user.empty();
  // A process may rename itself long before it is described again.
  if (sample.time && !is_between_programs &&
      sample.process_name != process.identity->program.process) {
    discovery::Program renamed = process.identity->program;
    renamed.process = sample.process_name;
    set_identity(process, labeller_.identify(process.identity->place, std::move(renamed)));
  }
  return *found;
}

void Processes::set_identity(Process& process, Identity identity) {
  // Its command line was just read. If that is still there, it does name no script.
  if (identity->decision == Decision::Undecided && identity->program.known == Knowledge::Runtime &&
      has_command_line(process.pid)) {
    discovery::Program program = identity->program;
    program.known = Knowledge::All;
    identity = labeller_.identify(identity->place, std::move(program));
  }
  process.identity = std::move(identity);
  process.window = 0;
}

bool Processes::settle(Process& process) {
  if (process.description && !process.description->executable) {
    set_identity(process, labeller_.label(*process.description));
  }
  auto place =
      process.description ? labeller_.find_place(*process.description) : process.identity->place;
  discovery::Program program = process.identity->program;
  if (program.known == Knowledge::Executable && is_native(process)) program.known = Knowledge::All;
  set_identity(process, labeller_.identify(std::move(place), std::move(program)));

  // The last records of a process are read between the round that finds it gone and the next.
  const bool had_ended = std::exchange(process.has_ended, is_gone(process.pid));
  return process.is(Decision::Undecided) && steady_now() < process.first_seen + longest_doubt &&
         (!had_ended || !process.identity->place->is_settled);
}

bool Processes::is_native(const Process& process) const {
  const bool has_started = process.has_ended || steady_now() >= process.first_seen + runtime_start;
  return has_started && (!is_launcher(process.identity->program) ||
                         process.undecided_samples >= samples_without_runtime);
}

// In two rounds, since a probe may report on a process in the window after its end.
void Processes::forget_ended() {
  known_.erase_if([](const wick_process_key& key, std::shared_ptr<Process>& process) {
    const bool has_ended = !std::exchange(process->was_sampled, false) && is_gone(key.pid);
    return std::exchange(process->has_ended, has_ended) && has_ended;
  });
}

}  // namespace wick::agent
