#include "query/history_source.hpp"

#include "base/log.hpp"
#include "history/reader.hpp"
#include "query/absence.hpp"
#include "query/merger.hpp"

namespace wick::query {

Answer<Selected> HistorySource::select(const Selector& selector) const {
  Selector typed = selector;
  if (typed.type.empty()) typed.type = "cpu";
  const auto wanted = [&](const history::Summary& summary) {
    const auto service = summary.labels.find(service_label);
    const bool named = service != summary.labels.end() && service->second == typed.service;
    return (named || typed.service.empty()) && summary.value_type.type == typed.type &&
           has_labels(summary.labels, typed.labels) && summary.total > 0 &&
           typed.range.holds_window_ending(summary.start + summary.duration);
  };
  Merger merger;
  Result<> merged;
  const history::Selection selection{typed.range.from, typed.range.to + Duration(1), wanted};
  const auto report = history::read(state_dir_, selection, [&](const Profile& profile) {
    if (merged) merged = merger.add(profile);
  });
  if (!report) return explain_failure(report.error());
  TRY(merged);
  if (report->damaged > 0) {
    const std::string damage =
        fmt::format("{} of the range's history files cannot be read, such as {}", report->damaged,
                    report->damage.front());
    // Their samples may be the ones asked for, so "idle" would be a guess.
    if (merger.empty()) return fail(ErrorKind::Failed, "no samples were found, but {}", damage);
    log::warning("samples are missing: {}", damage);
  }
  if (merger.empty()) return explain_absence(typed);
  return std::move(merger).finish(typed.range);
}

tl::unexpected<Problem> HistorySource::explain_absence(const Selector& selector) const {
  Absence absence(selector);
  history::Selection everything;
  everything.wanted = [&](const history::Summary& summary) {
    if (summary.total > 0) {
      absence.note(summary.labels, summary.value_type.type, summary.start + summary.duration);
    }
    return false;
  };
  const auto report = history::read(state_dir_, everything, [](const Profile&) {});
  if (!report) return explain_failure(report.error());
  if (!report->coverage) return explain_failure({ErrorKind::Gone});
  return absence.explain("local history", {report->coverage->from, report->coverage->to});
}

tl::unexpected<Problem> HistorySource::explain_failure(const Error& error) const {
  if (error.kind == ErrorKind::Gone) {
    return no_data("no_history",
                   fmt::format("there is no history in {}: start `wick agent` and wait for its "
                               "first window, or give its --state-dir, or read a --file",
                               state_dir_));
  }
  if (error.system_code != EACCES) return tl::unexpected<Problem>(error);
  return tl::unexpected<Problem>(
      Error{ErrorKind::Failed,
            fmt::format("{}; run this as a user who can read {}", error.message, state_dir_)});
}

}  // namespace wick::query
