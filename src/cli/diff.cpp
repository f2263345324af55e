// wick diff: what grew and what shrank.

#include "base/log.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/query_command.hpp"
#include "render/json.hpp"
#include "render/text_diff.hpp"

namespace wick::cli {
namespace {

Failure refuse_for_page() {
  return fail(ErrorKind::Invalid,
              "a page compares functions, for CPU by share, and shows their lines and cores too; "
              "leave out --lines and --by");
}

class DiffCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick diff my-api --time-range 1h
              wick diff my-api --last-deploy --by cores
              wick diff my-api --type inuse --time-range 1h
              wick diff my-api --base version=1.4.1 --new version=1.4.2
              wick diff my-api --base 09:00..10:00 --new 13:00..13:30
              wick diff --base before.pb.gz --new after.pb.gz -o diff.html)";
  }

 private:
  void declare_own(Settings& settings) override {
    flags.declare_sides(settings);
    flags.declare_stacks(settings);
    flags.declare_graph(settings);
    declare_output(settings, OutputFile::diff_endings);
  }

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    query::ReportOptions options = flags.report_options();
    std::optional<OutputFile> file;
    if (output) file = TRY(OutputFile::prepare_for_diff(*output));
    if (!json && !file) options.max_nodes = 0;
    const bool is_page = output && output->ends_with(".html");
    if (is_page) {
      if (options.detail == query::Detail::Lines) return refuse_for_page();
      options.locations = true;
    }
    const query::Diff diff = TRY(compare(gate, request, options));
    const bool by_cores = diff.by == query::Measure::Amount && diff.load_unit == "cores";
    if (is_page && by_cores) return refuse_for_page();
    if (file) {
      TRY(file->write(diff));
      log::info("wrote {}", file->path());
      if (!json) return 0;
    }
    const size_t top = options.top;
    TRY(print(json ? render::json_diff(diff, top) : render::text_diff(diff, top, terminal())));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_diff() {
  return std::make_unique<DiffCommand>();
}

}  // namespace wick::cli
