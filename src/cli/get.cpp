// wick get: one profile as a graph and a table, as JSON, or as a file.
#include <unistd.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/query_flags.hpp"
#include "render/json.hpp"
#include "render/text_report.hpp"

namespace wick::cli {
namespace {

class Get : public Command {
 public:
  void declare(Settings& settings) override {
    query_.declare(settings);
    settings.text("focus", focus_, "Keep only stacks through a function that matches")
        .shown_as("REGEX");
    settings.text("hide", hide_, "Drop stacks through a function that matches").shown_as("REGEX");
    settings.integer("top", options_.top, 1, 1'000'000, "Rows in the table");
    settings.boolean("lines", lines_, "Count by source line, not by function");
    settings.boolean("json", json, "Print the answer, or the error, as JSON");
    settings.integer("max-nodes", options_.max_nodes, 1, 1'000'000,
                     "Keep only this many of the graph's widest nodes");
    settings.text("output", output_, fmt::format("Write a {} file", OutputFile::endings))
        .letter('o')
        .shown_as("FILE")
        .own_table_only();
  }

  std::string_view examples() const override {
    return R"(wick get my-api --time-range 1h
              wick get my-api --from 13:40 --to 13:55 --focus 'db::' --lines
              wick get my-api --label version=1.4.2 -o my-api.pb.gz
              wick get --file cpu.pprof --json)";
  }

  Result<int> run(const Settings& settings) override {
    options_.detail = lines_ ? query::Detail::Lines : query::Detail::Functions;
    const query::Selector selector = TRY(query_.selector(settings));
    const auto filter = TRY(query::StackFilter::compile(focus_, hide_));
    std::optional<OutputFile> file;
    if (settings.given("output")) file = TRY(OutputFile::prepare(output_));
    const auto source = TRY(query_.source());

    const auto fetched = query::fetch(*source, selector, filter);
    if (!fetched) return report_problem(fetched.error(), json);
    if (file) {
      TRY(file->write(fetched->profile, options_.detail));
      log::info("wrote {}", file->path());
    }
    if (json || !file) TRY(print(answer(*fetched)));
    return 0;
  }

 private:
  std::string answer(const query::Fetched& fetched) const {
    const auto terminal = render::Terminal::of(STDOUT_FILENO);
    query::ReportOptions options = options_;
    if (!json && !terminal.columns) options.max_nodes = 1;  // no graph is drawn
    const query::Report report = query::make_report(fetched.profile, fetched.metadata, options);
    if (json) return render::json_report(report);
    const std::string_view file = query_.file() == "-" ? "stdin" : base_name(query_.file());
    return render::text_report(report, terminal, file.empty() ? "all services" : file);
  }

  QueryFlags query_;
  query::ReportOptions options_;
  std::string focus_;
  std::string hide_;
  std::string output_;
  bool lines_ = false;
};

}  // namespace

std::unique_ptr<Command> make_get() {
  return std::make_unique<Get>();
}

}  // namespace wick::cli
