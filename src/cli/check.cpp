// wick check: a comparison as a gate for CI.

#include "cli/output.hpp"
#include "cli/query_command.hpp"
#include "render/json.hpp"
#include "render/text_diff.hpp"

namespace wick::cli {
namespace {

constexpr int regression_status = 6;

class CheckCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick check --base main.pb.gz --new branch.pb.gz --max-increase 3%
              wick check my-api --last-deploy --by cores
              wick check my-api --type inuse --time-range 1h --max-increase 20%)";
  }

 private:
  void declare_own(Settings& settings) override {
    flags.declare_sides(settings);
    declare_percent(
        settings, "max-increase", limits_.max_increase, 0, 10'000,
        "Exit 6 if a function grows by more than this, beyond noise: in points of share, or "
        "by amount in percent of the whole base");
    settings.integer("min-samples", limits_.min_samples, 0, INT64_MAX,
                     "Exit 3 if a side has fewer samples");
    flags.declare_stacks(settings);
  }

  Result<int> run(const Settings& settings) override {
    // One that is configured is meant for the types that have counts.
    limits_.needs_counts = settings.origin("min-samples") == Origin::CommandLine;
    return QueryCommand::run(settings);
  }

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    query::ReportOptions options = flags.report_options(shown_frames());
    options.max_nodes = 0;
    const query::Diff diff =
        TRY(compare(TRY(query::fetch_sides(gate, request, flags.sides, options)), options,
                    limits_.max_increase));
    const query::Check verdict = TRY(query::check(diff, limits_));
    const size_t top = options.top;
    TRY(print(json ? render::json_check(diff, verdict, top)
                   : render::text_check(diff, verdict, top, terminal())));
    return verdict.regressions.empty() ? 0 : regression_status;
  }

  query::CheckLimits limits_;
};

}  // namespace

std::unique_ptr<Command> make_check() {
  return std::make_unique<CheckCommand>();
}

}  // namespace wick::cli
