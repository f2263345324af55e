// wick status: what the running agent says of itself.

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "status/json.hpp"
#include "status/socket.hpp"
#include "status/text.hpp"

namespace wick::cli {
namespace {

class StatusCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.text("state-dir", state_dir_, "The agent's state directory").shown_as("DIR");
    settings.integer("top", top_, 1, 1'000'000, "How many services to list");
    settings.boolean("json", json, "Print JSON, with every service");
  }

  std::string_view borrowed_table() const override { return "agent"; }

  Result<int> run(const Settings& /*settings*/) override {
    const auto answer = status::ask_agent(state_dir_);
    if (!answer) return fail(ErrorKind::Failed, "{}", answer.error().message);
    const status::Report report = TRY(status::parse_report(*answer));
    // As it came, so that a newer agent's fields are not lost.
    TRY(print(json ? *answer : status::report_text(report, top_, Terminal::of(STDOUT_FILENO))));
    if (report.state == status::State::Healthy) return 0;
    const bool is_broken = report.state == status::State::Unhealthy;
    return query::error_code(is_broken ? ErrorKind::Failed : ErrorKind::NoData).exit_code;
  }

  std::string_view examples() const override {
    return "  wick status\n"
           "  wick status --json | jq -r .data.state\n";
  }

 private:
  std::string state_dir_{default_state_dir};
  size_t top_ = 20;
};

}  // namespace

std::unique_ptr<Command> make_status() {
  return std::make_unique<StatusCommand>();
}

}  // namespace wick::cli
