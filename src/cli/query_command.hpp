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

  static void log_warnings(const query::Metadata& metadata);
  static Terminal terminal();

  void declare_output(Settings& settings, std::string_view endings);

  // For diff and check. With no `max_nodes` there is no graph.
  Result<query::Diff> compare(const query::Gate& gate, const query::Request& request,
                              const query::ReportOptions& options) const;

  RequestFlags flags;
  SourceFlags source;
  std::optional<std::string> output;
};

}  // namespace wick::cli
