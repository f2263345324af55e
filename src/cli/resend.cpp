// wick resend: sends a range of history again.

#include "delivery/resend.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/request_flags.hpp"
#include "cli/server_flags.hpp"
#include "query/history_source.hpp"

namespace wick::cli {
namespace {

using delivery::RangeSelection;
using delivery::ResendReport;

std::string resend_text(const ResendReport& report, const RangeSelection& range,
                        const std::string& server) {
  std::string text = fmt::format(
      "Range    {} to {} · windows: {}\nServer   {}\n"
      "Profiles {} sent · {} skipped, as the server has them · {} refused\n",
      format_utc(range.from), format_utc(range.to), report.windows, server, report.sent,
      report.skipped, report.refused);
  for (const std::string& reason : report.refusals) {
    text += fmt::format("Refused  {}\n", printable(reason));
  }
  if (report.unreadable_windows > 0) {
    text += fmt::format("Damaged  windows that cannot be read: {}\n", report.unreadable_windows);
  }
  if (report.unclaimable_windows > 0) {
    text += fmt::format(
        "Left     windows that wait for the agent: {}; only root or its user can send them\n",
        report.unclaimable_windows);
  }
  return text;
}

std::string resend_json(const ResendReport& report, const RangeSelection& range,
                        const std::string& server) {
  const nlohmann::ordered_json data = {{"server", server},
                                       {"from", format_utc(range.from)},
                                       {"to", format_utc(range.to)},
                                       {"windows", report.windows},
                                       {"sent", report.sent},
                                       {"skipped", report.skipped},
                                       {"refused", report.refused},
                                       {"refusals", report.refusals},
                                       {"damaged_windows", report.unreadable_windows},
                                       {"windows_left_to_agent", report.unclaimable_windows}};
  return nlohmann::ordered_json{{"data", data}}.dump() + "\n";
}

class ResendCommand : public Command {
 public:
  void declare(Settings& settings) override {
    range_.declare_service_and_time(settings);
    settings.boolean("force", force_, "Send even if the server cannot be asked what it has")
        .own_table_only();
    settings.boolean("json", json, "Print the outcome, or the error, as JSON");
    delivery_.declare_sending(settings);
  }

  std::string_view borrowed_table() const override { return "agent"; }

  Result<int> run(const Settings& settings) override {
    const delivery::DeliveryOptions options = delivery_.options();
    if (!options.server) return fail(ErrorKind::Invalid, "no server is set; give --server URL");
    const query::HistorySource history(options.state_dir);
    const query::Plans plans;
    const query::Selector asked =
        TRY(query::Gate(history, plans).selector(TRY(range_.request(settings, history))));
    const RangeSelection range{options.state_dir, asked.range.from, asked.range.to, asked.service};

    auto destination = TRY(delivery::Destination::open(*options.server, options.protocol, {}));
    destination.pushed_labels = options.pushed_labels;
    const std::string server = destination.connection.url();
    const auto done = delivery::resend(range, std::move(destination), force_);
    if (!done && done.error().kind != ErrorKind::Gone) return Failure(done.error());
    const ResendReport report = done.value_or(ResendReport());
    const uint64_t left_out = report.unreadable_windows + report.unclaimable_windows;
    if (report.windows + left_out == 0) {
      return report_error(history.explain_absence(asked).value(), json);
    }
    TRY(print(json ? resend_json(report, range, server) : resend_text(report, range, server)));
    return report.refused + left_out == 0 ? 0 : 1;
  }

  std::string_view examples() const override {
    return "  sudo wick resend --time-range 6h\n"
           "  sudo wick resend checkout --from 09:00 --to 11:30 --server http://localhost:4040\n";
  }

 private:
  RequestFlags range_;
  DeliveryFlags delivery_;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> make_resend() {
  return std::make_unique<ResendCommand>();
}

}  // namespace wick::cli
