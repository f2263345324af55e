// What get, diff, check and services share: a source, a request and the reporting of problems.
#pragma once

#include "cli/command.hpp"
#include "cli/request_flags.hpp"
#include "cli/source_flags.hpp"
#include "terminal/terminal.hpp"

namespace wick::cli {

class QueryCommand : public Command {
 public:
  void declare(Settings& settings) final;
  Result<int> run(const Settings& settings) override;

 protected:
  virtual void declare_own(Settings& settings) = 0;

  // Prints the answer and returns the exit status.
  virtual Result<int> answer(const query::Gate& gate, const query::Request& request) = 0;

  static void log_warnings(std::span<const std::string> warnings);
  static Terminal terminal();

  void declare_output(Settings& settings, std::string_view endings);

  // For diff and check. With no `max_nodes` there is no graph.
  // What applies where --frames is not given.
  query::Frames shown_frames() const;
  // A saved page holds a second answer, so that its switch works offline.
  bool needs_all_frames(const query::ReportOptions& options, bool has_interpreter) const;
  static query::ReportOptions with_all_frames(query::ReportOptions options) {
    options.frames = query::Frames::All;
    return options;
  }

  Result<query::Diff> compare(const query::Sides& sides, const query::ReportOptions& options,
                              double limit = query::default_limit) const;

  RequestFlags flags;
  SourceFlags source;
  std::optional<std::string> output;
};

}  // namespace wick::cli
