#include "query/plan.hpp"

namespace wick::query {

using namespace std::chrono_literals;

bool Plan::allows(const TimeRange& range, WallTime now) const {
  // The largest window ends with the newest stored one, up to a minute ago, and is older still by
  // the time it is asked for again by its bounds.
  const Duration grace = range.length() <= retention ? 2min : 0min;
  return range.from >= earliest(now) - grace;
}

Failure Plan::refuse(const TimeRange& range, WallTime now, std::string_view project) const {
  const std::string whose = project.empty() ? "" : fmt::format(" of project \"{}\"", project);
  const bool is_named = tier != Plan().tier;
  const std::string message = fmt::format(
      "the window starts at {}, but {} reaches back to {}; {}the largest window is {}",
      format_utc(range.from), is_named ? fmt::format("the {} plan{}", tier, whose) : "--retention",
      format_utc(earliest(now)), is_named ? "" : "unless it is raised, ",
      format_duration(retention));
  return Failure(Error{ErrorKind::OutOfRetention,
                       message,
                       0,
                       {{"max_window_seconds", retention / 1s},
                        {"retention_seconds", retention / 1s},
                        {"earliest", format_utc(earliest(now))},
                        {"tier", tier}}});
}

const Plan& Plans::of(std::string_view project) const {
  const auto found = by_project.find(project);
  return found == by_project.end() ? standard : found->second;
}

}  // namespace wick::query
