#include "cli/query_command.hpp"

#include <unistd.h>

#include "base/log.hpp"
#include "cli/file_formats.hpp"
#include "cli/output.hpp"

namespace wick::cli {

void QueryCommand::declare(Settings& settings) {
  flags.sides.may_read_files = true;
  flags.declare_selection(settings);
  declare_own(settings);
  settings.boolean("json", json, "Print the answer, or the error, as JSON");
  source.declare(settings);
}

Result<int> QueryCommand::run(const Settings& settings) {
  const Backend backend = TRY(source.open(settings));
  const query::Request request = TRY(flags.request(settings, *backend.source));
  if (backend.source->is_file() && !request.is_exact &&
      (request.range_given || !request.around.empty())) {
    log::warning("a file is read whole, whatever the time range, unless --exact is given");
  }
  const auto status = answer(query::Gate(*backend.source, backend.plans), request);
  return status ? *status : report_error(status.error(), json);
}

void QueryCommand::declare_output(Settings& settings, std::string_view endings) {
  const auto store = [this](std::string_view path) -> Result<> {
    output = path;
    return {};
  };
  settings.custom("output", store, fmt::format("Write a {} file", endings))
      .letter('o')
      .shown_as("FILE")
      .own_table_only();
}

void QueryCommand::log_warnings(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) log::warning("{}", warning);
}

Terminal QueryCommand::terminal() {
  return Terminal::of(STDOUT_FILENO);
}

query::Frames QueryCommand::shown_frames() const {
  return json ? query::Frames::All : usual_frames(output.value_or(""));
}

bool QueryCommand::needs_all_frames(const query::ReportOptions& options,
                                    bool has_interpreter) const {
  return output && is_page(*output) && options.frames == query::Frames::Language && has_interpreter;
}

Result<query::Diff> QueryCommand::compare(const query::Sides& sides,
                                          const query::ReportOptions& options, double limit) const {
  query::Diff diff = TRY(query::compare(sides, flags.by, options, limit));
  log_warnings(diff.base.metadata.warnings);
  log_warnings(diff.next.metadata.warnings);
  return diff;
}

}  // namespace wick::cli
