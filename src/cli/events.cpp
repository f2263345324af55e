// wick events: deploys, crashes, OOM kills, throttling, and the times when nothing was collected.

#include "render/events.hpp"

#include "cli/output.hpp"
#include "cli/query_command.hpp"

namespace wick::cli {
namespace {

class EventsCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick events
              wick events my-api --time-range 24h --json)";
  }

 private:
  void declare_own(Settings& settings) override {
    settings.integer("top", frames_, 1, 1'000'000, "Frames of each stack");
    flags.declare_own_code(settings);
  }

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    // Up to now, since the newest matter most.
    const auto events = TRY(query::find_events(
        gate.source(), TRY(gate.admit(TRY(gate.selector(request)))), flags.report_options()));
    log_warnings(events.metadata.warnings);
    TRY(print(json ? render::json_events(events)
                   : render::text_events(events, frames_, terminal())));
    return 0;
  }

  size_t frames_ = 40;
};

}  // namespace

std::unique_ptr<Command> make_events() {
  return std::make_unique<EventsCommand>();
}

}  // namespace wick::cli
