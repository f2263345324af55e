#include "agent/processes.hpp"

#include <unistd.h>

#include "support/catch.hpp"

namespace wick::test {
namespace {

using discovery::Decision;

agent::Processes excluding(const char* condition) {
  discovery::Options options;
  options.rules.exclude = {must(discovery::Condition::parse(condition))};
  return agent::Processes(agent::Labeller(options, 1, std::make_shared<sandbox::Sandbox>()));
}

sampler::ProcessInfo job_in(const char* unit, uint64_t start = 1) {
  return {.key = {start, static_cast<uint32_t>(getpid())},
          .name = "job",
          .executable = sampler::Executable{"/opt/job", "0123"},
          .unified_cgroup = std::string("/system.slice/") + unit};
}

}  // namespace

TEST_CASE("a process whose record was lost is undecided until the next one comes") {
  for (const auto& [unit, decision] :
       {std::pair("db.service", Decision::Excluded), std::pair("web.service", Decision::Kept)}) {
    auto processes = excluding("unit=db.service");
    const sampler::ProcessInfo job = job_in(unit);
    const auto process = processes.of({.process = job.key, .process_name = "job"});
    CHECK(process->is(Decision::Undecided));
    CHECK(processes.settle(*process));
    processes.describe(job);
    CHECK(process->is(decision));
  }
}

TEST_CASE("a process that is being torn down takes its name from a twin, but not its path") {
  for (const auto& [rule, decision] : {std::pair("secret", Decision::Kept),
                                       std::pair("executable=/srv/job", Decision::Undecided)}) {
    auto processes = excluding(rule);
    sampler::ProcessInfo ending = job_in("a.scope");
    ending.executable.reset();
    processes.describe(ending);
    const auto process = *processes.find(ending.key);
    CHECK(process->is(Decision::Undecided));
    processes.describe(job_in("a.scope", 2));
    processes.settle(*process);
    CHECK(process->is(decision));
  }
}

TEST_CASE("nothing waits for a fact that no rule turns on") {
  auto processes = excluding("kernel");
  const sampler::ProcessInfo job = job_in("web.service");
  processes.describe(job);
  CHECK((*processes.find(job.key))->is(Decision::Kept));
}

}  // namespace wick::test
