// wick sidecar: the agent, in a container that must not end before its pod does.

#include "agent/sidecar.hpp"

#include <algorithm>

#include "cli/agent_flags.hpp"
#include "cli/command.hpp"

namespace wick::cli {
namespace {

class Sidecar : public Command {
 public:
  void declare(Settings& settings) override {
    flags_.declare(settings);
    std::erase_if(settings.all(),
                  [](const Setting& setting) { return setting.kind == Setting::Kind::Trailing; });
    settings
        .boolean("wait", waits_,
                 "Only wait, for up to 20s, until the running sidecar samples or has failed")
        .own_table_only();
  }

  std::string_view borrowed_table() const override { return "agent"; }

  Result<int> run(const Settings& /*settings*/) override { return keep_up(); }

  // Each try reads them again, and reports what is wrong.
  Result<int> on_bad_settings(const Error& /*error*/) override { return keep_up(); }

  std::string_view examples() const override {
    return "  wick sidecar --server http://pyroscope:4040 --pod-name shop-0\n"
           "  wick sidecar --wait\n";
  }

 private:
  Result<int> keep_up() {
    if (waits_) {
      agent::await_agent(flags_.state_dir());
    } else {
      TRY(agent::keep_agent_up(flags_.state_dir(), [this] { return run_agent(); }));
    }
    return 0;
  }

  Result<int> run_agent() {
    const auto reread = [this](const agent::Daemon::Adopt& adopt) {
      return read_again([&](Command& fresh, const Settings& settings) {
        return static_cast<Sidecar&>(fresh).flags_.options(settings).and_then(adopt);
      });
    };
    agent::DaemonOptions options;
    TRY(reread([&](const agent::DaemonOptions& given) -> Result<> {
      options = given;
      return {};
    }));
    options.is_last_run = true;
    return agent::Daemon(reread).run(options);
  }

  AgentFlags flags_;
  bool waits_ = false;
};

}  // namespace

std::unique_ptr<Command> make_sidecar() {
  return std::make_unique<Sidecar>();
}

}  // namespace wick::cli
