// wick record: one profile, now.

#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/sampling_flags.hpp"
#include "profile/builder.hpp"

namespace wick::cli {
namespace {

using namespace std::chrono_literals;

// Every window and series as one profile, with the labels that all of them share.
class Recording {
 public:
  void add(const Window& window) {
    if (!start_) start_ = window.start;
    duration_ += window.duration;
    for (const Profile& profile : window.profiles) {
      if (!labels_) labels_ = profile.labels;
      std::erase_if(*labels_, [&](const auto& label) {
        const auto theirs = profile.labels.find(label.first);
        return theirs == profile.labels.end() || theirs->second != label.second;
      });
      value_type_ = profile.value_type;
      merge(profile);
    }
  }

  Profile finish() && {
    Profile profile = std::move(builder_).finish();
    profile.labels = labels_.value_or(Labels());
    profile.value_type = value_type_;
    profile.start = start_.value_or(wall_now());
    profile.duration = duration_;
    return profile;
  }

 private:
  // 256 MiB. Past it, samples keep only their process name.
  static constexpr size_t max_stack_frames = 64 << 20;

  void merge(const Profile& profile) {
    if (builder_.profile().stack_frames.size() < max_stack_frames) return builder_.add(profile);
    for (const Sample& sample : profile.samples) {
      builder_.add(std::array{builder_.frame(profile.name(profile.stack(sample).front())),
                              builder_.frame("[truncated]")},
                   sample.value);
    }
  }

  ProfileBuilder builder_;
  std::optional<Labels> labels_;
  ValueType value_type_;
  std::optional<WallTime> start_;
  Duration duration_{};
};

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
  }

  Result<int> run(const Settings& settings) override {
    agent::SessionOptions options = TRY(sampling_.options(settings));
    if (settings.given("duration")) options.duration = duration_;
    // No later window makes up for names that this one had no time for.
    options.naming_budget = 60s;
    options.debuginfod.patience = 60s;
    std::optional<OutputFile> file;
    if (settings.given("output")) file = TRY(OutputFile::prepare(output_));

    agent::Session session = TRY(agent::Session::prepare(options));
    if (options.command.empty()) {
      log::info("recording {}", options.duration ? "for " + format_duration(duration_)
                                                 : std::string("until Ctrl-C"));
    }
    Recording recording;
    TRY(session.run([&recording](const Window& window) { recording.add(window); }));
    const auto shown = show(std::move(recording).finish(), file);
    // The command's own failure matters more to a script than an empty profile does.
    const bool only_warn =
        !shown && shown.error().kind == ErrorKind::NoData && !options.command.empty();
    if (only_warn) log::warning("{}", shown.error().message);
    const int status = session.wait_for_command();
    if (!shown && !only_warn) return Failure(shown.error());
    return status;
  }

  std::string_view examples() const override {
    return "  sudo wick record -- make -j8\n"
           "  sudo wick record --pid 1234 --duration 30s -o api.pb.gz\n";
  }

 private:
  static Result<> show(const Profile& profile, const std::optional<OutputFile>& file) {
    if (profile.samples.empty()) {
      return fail(
          ErrorKind::NoData,
          "no samples: nothing in scope used enough CPU; record for longer or raise --rate");
    }
    if (!file) return print_profile(profile, "recording");
    TRY(file->write(profile));
    if (const int64_t period = profile.value_type.period; period != 0) {
      log::info("wrote {} samples to {}", profile.total() / period, file->path());
    } else {
      log::info("wrote {} stacks to {}", profile.samples.size(), file->path());
    }
    return {};
  }

  SamplingFlags sampling_{99, false};
  Duration duration_{};
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_record() {
  return std::make_unique<Record>();
}

}  // namespace wick::cli
