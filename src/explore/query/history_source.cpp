#include "query/history_source.hpp"

#include <algorithm>

#include "history/access.hpp"
#include "history/reader.hpp"
#include "profile/levels.hpp"
#include "query/absence.hpp"
#include "query/gaps.hpp"
#include "query/merger.hpp"

namespace wick::query {
namespace {

// Offers `wanted` each profile that has the selector's labels and time, of any type.
history::Selection matching(const Selector& selector,
                            std::function<bool(const history::Summary&)> wanted) {
  const auto matches = [&selector, labels = selector.all_labels(),
                        wanted = std::move(wanted)](const history::Summary& summary) {
    const auto holds = [&](const TimeRange& range) {
      return range.holds_window_starting(summary.start);
    };
    return summary.total > 0 && has_labels(summary.labels, labels) && holds(selector.range) &&
           (selector.parts.empty() || std::ranges::any_of(selector.parts, holds)) &&
           wanted(summary);
  };
  return {selector.range.from, selector.range.to, matches};
}

// A gap names no project, so a caller who is confined to one is not told.
void watch_gaps(history::Selection& selection, const Selector& selector, Gaps& gaps) {
  if (selector.confined) return;
  selection.on_gap = [&selector, &gaps](const Gap& gap, WallTime start) {
    if (selector.range.holds_window_starting(start)) gaps.note(gap, selector.labels);
  };
}

int64_t reading_of(const history::Summary& summary, Reading reading) {
  if (reading == Reading::Values) return summary.total;
  return weighted(reading == Reading::Weights ? 1 : summary.total, summary.duration);
}

std::string damage_of(const history::ReadReport& report) {
  return fmt::format("{} of the range's history files cannot be read, such as {}", report.damaged,
                     report.damage.front());
}

// Their samples may be the ones asked for, so "idle" would be a guess.
Failure lost_to_damage(const history::ReadReport& report) {
  return fail(ErrorKind::Failed, "no samples were found, but {}", damage_of(report));
}

}  // namespace

Result<Selected> HistorySource::select(const Selector& selector) const {
  const auto wanted = [&](const history::Summary& summary) {
    return summary.value_type.type == selector.type_or_cpu();
  };
  Merger merger;
  Result<> merged;
  history::Selection selection = matching(selector, wanted);
  Gaps gaps(selector.service, selector.type_or_cpu());
  watch_gaps(selection, selector, gaps);
  const auto report = history::read(
      state_dir_, selection,
      [&](Profile profile) {
        if (selector.reading == Reading::Weighted) {
          for (Sample& each : profile.samples) each.value = weighted(each.value, profile.duration);
        }
        if (merged) merged = merger.add(profile);
      },
      is_abandoned_);
  if (!report) return explain_failure(report.error());
  TRY(merged);
  if (merger.empty() && report->damaged > 0) return lost_to_damage(*report);
  if (merger.empty()) return explain_absence(selector);
  Selected selected = std::move(merger).finish(selector.range);
  selected.metadata.warnings = gaps.warnings();
  if (report->damaged > 0)
    selected.metadata.warnings.push_back("samples are missing: " + damage_of(*report));
  return selected;
}

Result<Sums> HistorySource::sums(const Selector& selector, Duration step,
                                 const std::vector<std::string>& group_by) const {
  Sums sums;
  Result<> added;
  const auto add = [&](const history::Summary& summary) {
    if (added && summary.value_type.type == selector.type_or_cpu()) {
      sums.measured = summary.value_type;
      added = sums.add(only_labels(summary.labels, group_by),
                       (summary.start - selector.range.from) / step,
                       reading_of(summary, selector.reading));
    }
    return false;
  };
  history::Selection selection = matching(selector, add);
  Gaps gaps(selector.service, selector.type_or_cpu());
  watch_gaps(selection, selector, gaps);
  const auto report = history::read(state_dir_, selection, [](const Profile&) {}, is_abandoned_);
  if (!report) return explain_failure(report.error());
  TRY(added);
  sums.warnings = gaps.warnings();
  if (sums.groups().empty() && report->damaged > 0) return lost_to_damage(*report);
  if (report->damaged > 0) sums.warnings.push_back("samples are missing: " + damage_of(*report));
  return sums;
}

Result<Catalog> HistorySource::catalog(const Selector& selector) const {
  Catalog catalog;
  const auto add = [&](const history::Summary& summary) {
    catalog.add(summary.labels, summary.value_type.type);
    return false;
  };
  const auto report =
      history::read(state_dir_, matching(selector, add), [](const Profile&) {}, is_abandoned_);
  if (!report) return explain_failure(report.error());
  if (catalog.types.empty()) return explain_absence(selector);
  return catalog;
}

Failure HistorySource::explain_absence(const Selector& selector) const {
  Absence absence(selector);
  history::Selection everything;
  everything.wanted = [&](const history::Summary& summary) {
    if (summary.total > 0) {
      absence.note(summary.labels, summary.value_type.type,
                   {summary.start, summary.start + summary.duration});
    }
    return false;
  };
  Gaps gaps(selector.service, selector.type_or_cpu());
  watch_gaps(everything, selector, gaps);
  const auto report = history::read(state_dir_, everything, [](const Profile&) {}, is_abandoned_);
  if (!report) return explain_failure(report.error());
  if (!gaps.empty()) return no_data("type_unavailable", gaps.explanation());
  if (!report->coverage) return explain_failure({ErrorKind::Gone});
  return absence.explain("local history", TimeRange{report->coverage->from, report->coverage->to});
}

Failure HistorySource::explain_failure(const Error& error) const {
  if (error.kind == ErrorKind::Gone) {
    return no_data("no_history",
                   fmt::format("there is no history in {}: start `wick agent` and wait for its "
                               "first window, or give its --state-dir, or read a --file",
                               state_dir_));
  }
  if (error.system_code != EACCES) return Failure(error);
  return Failure(Error{ErrorKind::Failed, fmt::format("{}; {}", error.message,
                                                      history::how_to_get_access(state_dir_))});
}

}  // namespace wick::query
