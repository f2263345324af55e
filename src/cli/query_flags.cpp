#include "cli/query_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "query/file_source.hpp"
#include "query/history_source.hpp"

namespace wick::cli {
namespace {

constexpr std::array<std::string_view, 8> profile_types = {
    "cpu", "offcpu", "wall", "contention", "threads", "memory-growth", "alloc", "inuse"};

Origin strongest_time_origin(const Settings& settings) {
  return std::max({settings.origin("time-range"), settings.origin("from"), settings.origin("to")});
}

}  // namespace

void QueryFlags::declare(Settings& settings) {
  using namespace std::chrono_literals;
  settings.positional("SERVICE", service_, "The service to show; without one, all of them");
  settings.text("file", file_, "Read this pprof or folded file; - is standard input")
      .shown_as("FILE");
  settings.text("state-dir", state_dir_, "Read the agent's history here").shown_as("DIR");
  settings
      .text("server", server_,
            "Queries cannot read a server; if one is configured, --server '' reads local history")
      .shown_as("URL")
      .secret();
  settings.duration("time-range", length_, 1s, 24h * 365 * 50, "How much time to cover");
  settings
      .text("from", from_,
            "The start: RFC 3339, a date, a date and time, 13:40, Unix seconds or milliseconds, "
            "or now-2h; local time unless it has a zone")
      .shown_as("TIME");
  settings.text("to", to_, "The end, written as for --from (default: now)").shown_as("TIME");
  settings.text("project", project_, "Only this project").shown_as("NAME").own_table_only();
  settings.labels("label", labels_, "Only samples with this label").own_table_only();
  settings
      .text("type", type_,
            fmt::format("One of {}, or a sample type of a pprof file (default: cpu, or the "
                        "file's own)",
                        fmt::join(profile_types, ", ")))
      .shown_as("NAME")
      .own_table_only();
}

Result<std::unique_ptr<query::ProfileSource>> QueryFlags::source() const {
  if (!file_.empty()) return std::make_unique<query::FileSource>(file_);
  if (server_.empty()) return std::make_unique<query::HistorySource>(state_dir_);
  return fail(ErrorKind::Invalid,
              "a server is set, but this version cannot query Pyroscope; add --server '' to read "
              "this host's history instead");
}

// A configured length is a default for flags that give only the end, and yields to a start.
query::RangeRequest QueryFlags::range_request(const Settings& settings) const {
  const Origin strongest = strongest_time_origin(settings);
  query::RangeRequest request;
  if (settings.origin("from") == strongest) request.from = from_;
  if (settings.origin("to") == strongest) request.to = to_;
  if (request.from.empty() || settings.origin("time-range") == strongest) request.length = length_;
  return request;
}

Result<query::Selector> QueryFlags::selector(const Settings& settings) const {
  // An unset variable in a script must not turn into a profile of something else.
  if (settings.origin("file") == Origin::CommandLine && file_.empty()) {
    return fail(ErrorKind::Invalid, "--file is empty");
  }
  const bool known_type = std::ranges::find(profile_types, type_) != profile_types.end();
  if (file_.empty() && !type_.empty() && !known_type) {
    return fail(ErrorKind::Invalid, "--type: \"{}\" is not one of {}", type_,
                fmt::join(profile_types, ", "));
  }
  query::Selector selector{service_, type_, labels_};
  if (!project_.empty() && selector.labels.emplace("project", project_).first->second != project_) {
    return fail(ErrorKind::Invalid, "--project and --label name different projects");
  }
  selector.range = TRY(query::resolve_range(range_request(settings), wall_now()));
  if (!file_.empty() && strongest_time_origin(settings) == Origin::CommandLine) {
    log::warning("a file is read whole, whatever the time range");
  }
  return selector;
}

}  // namespace wick::cli
