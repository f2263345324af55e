// wick agent: samples continuously, keeps history and pushes it.

#include "agent/daemon.hpp"
#include "cli/agent_flags.hpp"
#include "cli/command.hpp"

namespace wick::cli {
namespace {

class Agent : public Command {
 public:
  void declare(Settings& settings) override { flags_.declare(settings); }

  Result<int> run(const Settings& settings) override {
    const auto reread = [this](const agent::Daemon::Adopt& adopt) {
      return read_again([&](Command& fresh, const Settings& fresh_settings) {
        return static_cast<Agent&>(fresh).flags_.options(fresh_settings).and_then(adopt);
      });
    };
    return agent::Daemon(reread).run(TRY(flags_.options(settings)));
  }

  std::string_view examples() const override {
    return "  sudo wick agent --server http://localhost:4040\n"
           "  sudo wick agent --type offcpu --type memory-growth\n"
           "  sudo wick agent --cgroup /system.slice/nginx.service --label project=shop\n";
  }

 private:
  AgentFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_agent() {
  return std::make_unique<Agent>();
}

}  // namespace wick::cli
