// wick reload: has the running agent read its file again, and says whether it took the settings.

#include <algorithm>
#include <csignal>
#include <thread>

#include "cli/command.hpp"
#include "status/json.hpp"
#include "status/socket.hpp"

namespace wick::cli {
namespace {

using namespace std::chrono_literals;

// Less than the 90 s that systemd allows.
constexpr Duration longest_reload = 80s;

class Reload : public Command {
 public:
  void declare(Settings& settings) override {
    settings.text("state-dir", state_dir_, "The agent's state directory").shown_as("DIR");
  }

  std::string_view borrowed_table() const override { return "agent"; }

  Result<int> run(const Settings& /*settings*/) override {
    const uint64_t before = TRY(ask()).counters.reloads;
    const pid_t agent = TRY(status::find_agent(state_dir_));
    if (sigqueue(agent, SIGHUP, {}) != 0) {
      return fail_errno("cannot signal the agent (pid {}); run this as root", agent);
    }
    for (const SteadyTime end = steady_now() + longest_reload; steady_now() < end;) {
      std::this_thread::sleep_for(100ms);
      const status::Report report = TRY(ask());
      if (report.counters.reloads == before) continue;
      const auto failure = std::ranges::find(report.findings, "reload", &Finding::check);
      if (failure == report.findings.end()) return 0;
      return fail(ErrorKind::Invalid, "{}. {}", failure->message, failure->fix);
    }
    return fail(ErrorKind::Failed, "the agent has not reloaded within {}; see `wick status`",
                format_duration(longest_reload));
  }

  std::string_view examples() const override { return "  sudo wick reload\n"; }

 private:
  Result<status::Report> ask() const {
    const auto answer = status::ask_agent(state_dir_);
    if (!answer) return fail(ErrorKind::Failed, "{}", answer.error().message);
    return status::parse_report(*answer);
  }

  std::string state_dir_{default_state_dir};
};

}  // namespace

std::unique_ptr<Command> make_reload() {
  return std::make_unique<Reload>();
}

}  // namespace wick::cli
