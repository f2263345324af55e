// wick doctor: whether this host, the server and a process can be profiled.

#include <algorithm>

#include "base/log.hpp"
#include "cli/agent_flags.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "doctor/examined_process.hpp"
#include "doctor/setup.hpp"
#include "doctor/trial.hpp"
#include "sampler/preflight.hpp"
#include "status/json.hpp"
#include "status/socket.hpp"
#include "status/text.hpp"

namespace wick::cli {
namespace {

using Findings = std::vector<Finding>;

void append_findings(Findings& findings, const Findings& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

ptrdiff_t count_findings(const Findings& findings, Severity severity) {
  return std::ranges::count(findings, severity, &Finding::severity);
}

class Doctor : public Command {
 public:
  // It takes all the agent's settings, so that it checks what the agent would do.
  void declare(Settings& settings) override {
    flags_.declare(settings);
    std::erase_if(settings.all(),
                  [](const Setting& setting) { return setting.kind == Setting::Kind::Trailing; });
    std::ranges::find(settings.all(), "pid", &Setting::name)->help =
        "Also examine this process, and sample it and its descendants";
    settings
        .duration("duration", duration_, std::chrono::milliseconds(10), std::chrono::minutes(10),
                  "How long --pid is sampled")
        .own_table_only();
    settings.boolean("json", json, "Print the findings as JSON");
  }

  std::string_view borrowed_table() const override { return "agent"; }

  Result<int> run(const Settings& settings) override {
    agent::DaemonOptions options = TRY(flags_.options(settings));
    if (options.delivery.server && settings.origin("server-timeout") != Origin::CommandLine) {
      Duration& timeout = options.delivery.server->timeout;
      timeout = std::min<Duration>(timeout, std::chrono::seconds(10));
    }
    if (settings.origin("rate") != Origin::CommandLine) options.session.sampler.rate = 99;
    options.session.duration = duration_;
    options.session.reloads = false;
    // What the sampler would log is among the findings.
    if (!log::enabled(log::Level::Debug)) log::set_level(log::Level::Error);

    const Findings findings = examine(options);
    const ptrdiff_t problems = count_findings(findings, Severity::Problem);
    const ptrdiff_t warnings = count_findings(findings, Severity::Warning);
    TRY(print(json ? status::findings_json(findings)
                   : fmt::format("{}\n{} problem{}, {} warning{}\n",
                                 status::findings_text(findings, Terminal::of(STDOUT_FILENO)),
                                 problems, problems == 1 ? "" : "s", warnings,
                                 warnings == 1 ? "" : "s")));
    return problems == 0 ? 0 : 1;
  }

  std::string_view examples() const override {
    return "  sudo wick doctor\n"
           "  sudo wick doctor --server https://pyroscope.example.com --token-file token\n"
           "  sudo wick doctor --pid 1234\n";
  }

 private:
  static Findings examine(const agent::DaemonOptions& options) {
    const sampler::Options& sampler = options.session.sampler;
    Findings findings = sampler::examine_host(sampler);
    const bool may_sample = count_findings(findings, Severity::Problem) == 0;
    findings.push_back(doctor::examine_kernel_symbols());

    const auto running =
        status::ask_agent(options.delivery.state_dir).and_then(status::parse_report);
    // A running agent has its own user and its own word on that.
    if (!running) findings.push_back(doctor::examine_state_dir(options.delivery));
    findings.push_back(doctor::examine_server(options.delivery));
    append_findings(findings, doctor::examine_agent(running));

    for (const uint32_t pid : sampler.pids) append_findings(findings, doctor::examine_process(pid));
    if (may_sample && sampler.pids.empty()) {
      findings.push_back(doctor::try_sampler(sampler));
    } else if (may_sample) {
      append_findings(findings,
                      doctor::try_targets(options.session, running ? &*running : nullptr));
    }
    return findings;
  }

  AgentFlags flags_;
  Duration duration_ = std::chrono::seconds(2);
};

}  // namespace

std::unique_ptr<Command> make_doctor() {
  return std::make_unique<Doctor>();
}

}  // namespace wick::cli
