// wick get: one profile as a graph and a table, as JSON, as a file, or over time.

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/query_command.hpp"
#include "render/json.hpp"
#include "render/moments.hpp"
#include "render/text_lists.hpp"
#include "render/text_report.hpp"

namespace wick::cli {
namespace {

class Get : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick get my-api --time-range 1h
              wick get my-api --from 13:40 --to 13:55 --focus 'db::' --lines
              wick get my-api --frames own --sort total
              wick get my-api --time-range 24h --peak 5%
              wick get my-api --type wall --hide-idle
              wick get my-api --group-by endpoint
              wick get my-api --trace 4bf92f3577b34da6a3ce929d0e0e4736 --type wall
              wick get my-api --moments
              wick get my-api --exact --from 13:40:07.200 --to 13:40:07.550
              wick get my-api --timeline --group-by version
              wick get my-api --label version=1.4.2 -o my-api.pb.gz
              wick get --file cpu.pprof --json)";
  }

 private:
  void declare_own(Settings& settings) override {
    flags.declare_stacks(settings);
    flags.declare_graph(settings);
    settings.boolean("timeline", timeline_,
                     "Show the load over time, such as cores, instead of functions");
    settings.boolean(
        "moments", moments_,
        "List the longest bursts of CPU and the longest single waits, with their times");
    flags.declare_grouping(settings);
    declare_output(settings, OutputFile::endings);
  }

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    if (timeline_ && moments_)
      return fail(ErrorKind::Invalid, "give only one of --timeline and --moments");
    if (timeline_) return show_timeline(gate, request);
    if (moments_ || !flags.group_by.empty()) return show_table(gate, request);
    std::optional<OutputFile> file;
    if (output) file = TRY(OutputFile::prepare(*output));
    const query::Selector selector = TRY(gate.admit(request));
    const auto fetch = [&](const query::ReportOptions& options) {
      query::Request viewed = request;
      viewed.view = view_for(output.value_or(""), options);
      return query::fetch(gate.source(), selector, viewed);
    };
    query::ReportOptions options = flags.report_options(shown_frames());
    if (!file && !json && !terminal().columns) options.max_nodes = 1;  // no graph is drawn
    const query::Selected selected = TRY(fetch(options));
    log_warnings(selected.metadata.warnings);
    if (file) {
      std::optional<query::Selected> all_frames;
      if (selected.digest &&
          needs_all_frames(options, selected.digest->functions.has_interpreter()))
        all_frames = TRY(fetch(with_all_frames(options)));
      TRY(file->write(Export{selected.profile, selected.metadata, options, selected.digest,
                             all_frames ? &*all_frames : nullptr}));
      log::info("wrote {}", file->path());
    }
    if (json || !file) TRY(print(profile_text(selected, options)));
    return 0;
  }

  std::string profile_text(const query::Selected& selected,
                           const query::ReportOptions& options) const {
    const query::Report report =
        query::make_report(selected.profile, selected.metadata, options, selected.digest);
    log_warnings(std::span(report.metadata.warnings).subspan(selected.metadata.warnings.size()));
    if (json) return render::json_report(report);
    const std::string_view file = source.file() == "-" ? "stdin" : base_name(source.file());
    return render::text_report(report, terminal(), file.empty() ? "all services" : file);
  }

  Result<int> show_timeline(const query::Gate& gate, const query::Request& request) const {
    if (output || request.peak_percent > 0 || request.filter != query::FilterPatterns()) {
      return fail(ErrorKind::Invalid,
                  "a timeline counts all samples, so it takes no -o, --peak or filter of stacks");
    }
    const auto timeline = TRY(query::make_timeline(gate.source(), TRY(gate.admit(request)),
                                                   request.step, flags.timeline_key()));
    log_warnings(timeline.metadata.warnings);
    TRY(print(json ? render::json_timeline(timeline)
                   : render::text_timeline(timeline, flags.report_options().top, terminal())));
    return 0;
  }

  Result<int> show_table(const query::Gate& gate, const query::Request& request) const {
    if (output)
      return fail(ErrorKind::Invalid, "--group-by and --moments print a table, and take no -o");
    if (moments_) {
      const auto moments = TRY(query::find_moments(gate, request, flags.report_options()));
      log_warnings(moments.metadata.warnings);
      TRY(print(json ? render::json_moments(moments) : render::text_moments(moments, terminal())));
      return 0;
    }
    const auto groups =
        TRY(query::make_groups(gate.source(), TRY(gate.admit(request)), request, flags.group_by));
    log_warnings(groups.metadata.warnings);
    TRY(print(json ? render::json_groups(groups)
                   : render::text_groups(groups, flags.report_options().top, terminal())));
    return 0;
  }

  bool timeline_ = false;
  bool moments_ = false;
};

}  // namespace

std::unique_ptr<Command> make_get() {
  return std::make_unique<Get>();
}

}  // namespace wick::cli
