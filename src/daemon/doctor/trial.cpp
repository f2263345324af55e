#include "doctor/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "doctor/stacks.hpp"
#include "process/family.hpp"

namespace wick::doctor {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_listed_services = 8;

struct Outcome {
  StackReview stacks;
  std::set<std::string> services;
  std::map<std::string, std::string> unread_spans;
};

// Zero once the process has ended.
Duration cpu_used_by(uint32_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

Duration cpu_used_by_all(const std::vector<uint32_t>& pids) {
  Duration sum{};
  for (const uint32_t pid : pids) sum += cpu_used_by(pid);
  return sum;
}

// Its parent may have yet to wait for it. A first thread that has left others running looks the
// same, but for their number.
bool has_exited(uint32_t pid) {
  const auto field = [pid](const char* name) {
    return process::status_field(std::to_string(pid), name);
  };
  return field("State").value_or("Z").starts_with('Z') && field("Threads").value_or("1") == "1";
}

Result<Outcome> sample_after(const agent::SessionOptions& options,
                             const std::function<void()>& on_start) {
  agent::Session session = TRY(agent::Session::prepare(options));
  TRY(session.start());
  on_start();
  Outcome outcome;
  TRY(session.run([&outcome](const Window& window) {
    outcome.unread_spans.insert(window.unread_spans.begin(), window.unread_spans.end());
    for (const Profile& profile : window.profiles) {
      if (profile.value_type.type != ProfileType::Cpu) continue;
      outcome.stacks.add(profile);
      const auto name = profile.labels.find("service_name");
      if (name != profile.labels.end() && outcome.services.size() < max_listed_services) {
        outcome.services.insert(name->second);
      }
    }
  }));
  return outcome;
}

// The sampler's errors are a sentence of diagnosis, and then any of advice.
Finding cannot_sample(const Error& error) {
  const size_t end = error.message.find(". ");
  return {
      Severity::Problem, "sampling", error.message.substr(0, end),
      end == std::string::npos ? "`--log-level debug` shows more." : error.message.substr(end + 2)};
}

Finding no_samples(const agent::SessionOptions& options, Duration used) {
  if (std::ranges::all_of(options.sampler.pids, has_exited)) {
    return {Severity::Warning, "sampling", "it exited before it gave a sample",
            "Pick a process that keeps running, or start this one with `wick record -- COMMAND`."};
  }
  if (used < 20 * Duration(options.sampler.period_ns())) {
    return {Severity::Warning, "sampling",
            fmt::format("it used too little CPU in {} to be sampled",
                        format_duration(*options.duration)),
            "A CPU profile does not show waiting. Try again under load, or raise --duration. If it "
            "stays so, check --include and --exclude."};
  }
  return {Severity::Problem, "sampling",
          fmt::format("it used {} of CPU, but gave no sample", format_duration(used)),
          "Check whether --include, --exclude or a [[rule]] leaves it out."};
}

Finding seen_by_agent(const std::set<std::string>& services, const status::Report& agent) {
  const auto seen = std::ranges::find_if(
      agent.services, [&](const status::Service& each) { return services.contains(each.name); });
  if (seen != agent.services.end()) {
    return {Severity::Ok, "coverage",
            fmt::format("the running agent has {} samples of the service {}", seen->quality.samples,
                        seen->name)};
  }
  return {Severity::Warning, "coverage", "the running agent has no samples under that name",
          "Unless the process is newer than the agent's last window, check the agent's scope, "
          "PID namespace and rules."};
}

}  // namespace

Finding try_sampler(const sampler::Options& host) {
  const auto self = static_cast<uint32_t>(getpid());
  agent::SessionOptions options{.sampler = host, .duration = 1ms};
  options.sampler.pids = {self};
  options.sampler.cgroup.reset();
  options.sampler.rate = 499;
  const auto outcome = sample_after(options, [self] {
    const Duration end = cpu_used_by(self) + 60ms;
    const SteadyTime deadline = steady_now() + 10s;
    while (cpu_used_by(self) < end && steady_now() < deadline) continue;
  });
  if (!outcome) return cannot_sample(outcome.error());
  if (outcome->stacks.samples() == 0) {
    return {Severity::Problem, "sampling", "the sampler loads, but took no sample of a busy loop",
            "The kernel's CPU clock events do not fire here, as in some sandboxes."};
  }
  return {Severity::Ok, "sampling",
          fmt::format("the sampler loads, and took {} samples of this command",
                      outcome->stacks.samples())};
}

std::vector<Finding> try_targets(const agent::SessionOptions& options,
                                 const status::Report* running) {
  Duration before{};
  const auto outcome =
      sample_after(options, [&] { before = cpu_used_by_all(options.sampler.pids); });
  if (!outcome) return {cannot_sample(outcome.error())};
  if (outcome->stacks.samples() == 0) {
    return {no_samples(options, cpu_used_by_all(options.sampler.pids) - before)};
  }
  std::vector<Finding> findings = outcome->stacks.findings();
  findings.insert(findings.begin(),
                  {Severity::Ok, "sampling",
                   fmt::format("it and its descendants gave {} samples, under the name {}",
                               outcome->stacks.samples(), fmt::join(outcome->services, ", "))});
  for (const auto& [service, problem] : outcome->unread_spans) {
    findings.push_back({Severity::Warning, "spans",
                        fmt::format("{} gets no endpoints or spans", service),
                        fmt::format("Because {}. Its stacks are not affected.", problem)});
  }
  if (running != nullptr) findings.push_back(seen_by_agent(outcome->services, *running));
  return findings;
}

}  // namespace wick::doctor
