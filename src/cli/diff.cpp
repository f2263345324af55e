// wick diff: what grew and what shrank.

#include "base/log.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/query_command.hpp"
#include "query/diff_groups.hpp"
#include "render/json.hpp"
#include "render/text_diff.hpp"

namespace wick::cli {
namespace {

class DiffCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick diff my-api --time-range 1h
              wick diff my-api --last-deploy --by cores
              wick diff my-api --last-deploy --group-by endpoint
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
    flags.declare_grouping(settings);
    declare_output(settings, OutputFile::diff_endings);
  }

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    query::ReportOptions options = flags.report_options(shown_frames());
    std::optional<OutputFile> file;
    if (output) file = TRY(OutputFile::prepare_for_diff(*output));
    if (!json && !file) options.max_nodes = 0;
    if (output && is_page(*output)) {
      if (options.detail == query::Detail::Lines) {
        return fail(ErrorKind::Invalid,
                    "a page compares functions, and shows their lines too; leave out --lines");
      }
      options.locations = true;
    }
    query::Sides sides = TRY(query::fetch_sides(gate, request, flags.sides, options));
    query::Diff diff = TRY(compare(sides, options));
    if (!flags.group_by.empty()) TRY(query::add_groups(diff, sides, flags.group_by));
    if (file) {
      std::optional<query::Diff> all_frames;
      if (needs_all_frames(options, diff.base.has_interpreter || diff.next.has_interpreter)) {
        const query::ReportOptions all = with_all_frames(options);
        if (sides.base.selected.digest || sides.next.selected.digest)
          sides = TRY(query::fetch_sides(gate, request, flags.sides, all));
        all_frames = TRY(query::compare(sides, flags.by, all));
      }
      TRY(file->write(diff, all_frames ? &*all_frames : nullptr));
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
