// wick record: one profile, now.

#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/recording.hpp"
#include "cli/request_flags.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/type_flag.hpp"
#include "render/amounts.hpp"
#include "render/text_report.hpp"

namespace wick::cli {
namespace {

using namespace std::chrono_literals;

// A program's last snapshot must be taken before it ends.
constexpr Duration between_snapshots = 1s;

ProfileType recorded_type(const TypeSet& types) {
  const auto* found = std::ranges::find_if(
      profile_types, [&](const TypeFacts& facts) { return types.has(facts.type); });
  return found->type;
}

class Record : public Command {
 public:
  void declare(Settings& settings) override {
    sampling_.declare(settings);
    settings.duration("duration", duration_, 10ms, 24h * 7,
                      "Stop after this long; otherwise at Ctrl-C or the end of the scope");
    settings
        .text("output", output_,
              fmt::format("Write a {} file instead of printing", OutputFile::endings))
        .letter('o')
        .shown_as("FILE")
        .own_table_only();
    declare_hide_idle(settings, filter_.hide_idle);
    table_.declare_table(settings);
  }

  Result<int> run(const Settings& settings) override {
    agent::SessionOptions options = TRY(sampling_.options(settings));
    if (settings.given("duration")) options.duration = duration_;
    // No later window makes up for names that this one had no time for.
    options.naming_budget = 60s;
    options.debuginfod.patience = 60s;
    const ProfileType type = recorded_type(options.sampler.types);
    if (facts_of(type).is_level) options.interval = between_snapshots;
    std::optional<OutputFile> file;
    if (settings.given("output")) file = TRY(OutputFile::prepare(output_));

    agent::Session session = TRY(agent::Session::prepare(options));
    if (options.command.empty()) {
      log::info("recording {}", options.duration ? "for " + format_duration(duration_)
                                                 : std::string("until Ctrl-C"));
    }
    Recording recording(type);
    TRY(session.run([&recording](const Window& window) { recording.add(window); }));
    const auto shown = show(recording, file);
    // The command's own failure matters more to a script than an empty profile does.
    const bool empty_command =
        !shown && shown.error().kind == ErrorKind::NoData && !options.command.empty();
    const bool only_warn = empty_command && recording.gaps().empty();
    if (only_warn) log::warning("{}", shown.error().message);
    const int status = session.wait_for_command();
    if (shown || only_warn) return status;
    if (!empty_command || status == 0) return Failure(shown.error());
    log::error("{}", shown.error().message);
    return status;
  }

  std::string_view examples() const override {
    return "  sudo wick record -- make -j8\n"
           "  sudo wick record --pid 1234 --duration 30s -o api.pb.gz\n"
           "  sudo wick record --pid 1234 --duration 30s --type wall --hide-idle\n";
  }

 private:
  Result<> show(Recording& recording, const std::optional<OutputFile>& file) const {
    Profile profile = TRY(recording.finish());
    query::Metadata metadata = query::describe_profile(profile);
    metadata.warnings = recording.gaps().warnings();
    for (const std::string& warning : metadata.warnings) log::warning("{}", warning);
    TRY(query::StackFilter::compile(filter_)).apply(profile);
    metadata.total = profile.total();
    if (metadata.total == 0) {
      return fail(ErrorKind::NoData, "every thread was idle, so --hide-idle leaves nothing");
    }
    query::ReportOptions options = table_.report_options(usual_frames(output_));
    if (!file) {
      const query::Report report = query::make_report(profile, metadata, options);
      for (const std::string& warning :
           std::span(report.metadata.warnings).subspan(metadata.warnings.size()))
        log::warning("{}", warning);
      return print(render::text_report(report, Terminal::of(STDOUT_FILENO), "recording"));
    }
    options.max_nodes = page_nodes;
    TRY(file->write(Export{profile, metadata, options, std::nullopt}));
    const TypeName& type = profile.value_type.type;
    const int64_t period = type == ProfileType::Cpu ? profile.value_type.period : 0;
    log::info("wrote {} to {}",
              period != 0 ? fmt::format("{} samples", metadata.total / period)
                          : fmt::format("the {} profile, {} in all,", type.text(),
                                        render::amount(metadata.total, metadata)),
              file->path());
    return {};
  }

  SamplingFlags sampling_{99, false};
  query::FilterPatterns filter_;
  RequestFlags table_;
  Duration duration_{};
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_record() {
  return std::make_unique<Record>();
}

}  // namespace wick::cli
