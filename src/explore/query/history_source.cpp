#include "query/history_source.hpp"

#include <algorithm>

#include "history/access.hpp"
#include "history/reader.hpp"
#include "profile/levels.hpp"
#include "query/absence.hpp"
#include "query/gaps.hpp"
#include "query/history_stacks.hpp"
#include "query/runs.hpp"

namespace wick::query {
namespace {

using history::ProfileEntry;
using Entries = std::span<const ProfileEntry>;

// A gap names no project, so a caller who is confined to one is not told.
void watch_gaps(history::Selection& selection, const Selector& selector, Gaps& gaps) {
  if (selector.confined) return;
  selection.on_gap = [&selector, &gaps](const Gap& gap, WallTime start) {
    if (selector.range.holds_window_starting(start)) gaps.note(gap, selector.labels);
  };
}

int64_t reading_of(const ProfileEntry& entry, Reading reading) {
  if (reading == Reading::Values) return entry.total;
  return weighted(reading == Reading::Weights ? 1 : entry.total, entry.duration);
}

std::string damage_of(const history::ReadReport& report) {
  return fmt::format("{} of the range's history files cannot be read, such as {}", report.damaged,
                     report.damage.front());
}

std::vector<std::string> warnings_of(const Gaps& gaps, const history::ReadReport& report) {
  std::vector<std::string> warnings = gaps.warnings();
  if (report.damaged > 0) warnings.push_back("samples are missing: " + damage_of(report));
  return warnings;
}

// Their samples may be the ones asked for, so "idle" would be a guess.
Failure lost_to_damage(const history::ReadReport& report) {
  return fail(ErrorKind::Failed, "no samples were found, but {}", damage_of(report));
}

}  // namespace

history::Selection HistorySource::everything() const {
  return {.state_dir = state_dir_,
          .has_profile = [](const ProfileEntry& entry) { return entry.total > 0; },
          .is_abandoned = is_abandoned_};
}

history::Selection HistorySource::matching(const Selector& selector,
                                           std::optional<TypeName> type) const {
  history::Selection selection = everything();
  selection.from = selector.range.from;
  selection.to = selector.range.to;
  selection.has_series = [labels = selector.all_labels(),
                          type = std::move(type)](const history::Series& series) {
    return (!type || series.value_type.type == *type) && has_labels(series.labels, labels);
  };
  selection.has_profile = [&selector](const ProfileEntry& entry) {
    const auto holds = [&](const TimeRange& range) {
      return range.holds_window_starting(entry.start);
    };
    return entry.total > 0 && holds(selector.range) &&
           (selector.parts.empty() || std::ranges::any_of(selector.parts, holds));
  };
  return selection;
}

Result<Selected> HistorySource::select(const Selector& selector) const {
  history::Selection selection = matching(selector, selector.type_or_cpu());
  Gaps gaps(selector.service, selector.type_or_cpu());
  watch_gaps(selection, selector, gaps);
  auto stacks = read_stacks(selection, selector);
  if (!stacks) return explain_failure(stacks.error());
  auto& [report, selected] = *stacks;
  if (!selected) return report.damaged > 0 ? lost_to_damage(report) : explain_absence(selector);
  selected->metadata.warnings = warnings_of(gaps, report);
  return std::move(*selected);
}

Result<Sums> HistorySource::sums(const Selector& selector, Duration step,
                                 const std::vector<std::string>& group_by) const {
  history::Selection selection = matching(selector, selector.type_or_cpu());
  Gaps gaps(selector.service, selector.type_or_cpu());
  watch_gaps(selection, selector, gaps);
  Sums sums;
  std::vector<Sums::Point> points;
  const auto report =
      history::read_index(selection, [&](const history::Series& series, Entries entries) {
        sums.measured = series.value_type;
        points.clear();
        for (const ProfileEntry& entry : entries) {
          sums.window = std::max(sums.window, entry.duration);
          points.emplace_back((entry.start - selector.range.from) / step,
                              reading_of(entry, selector.reading));
        }
        return sums.add(only_labels(series.labels, group_by), points);
      });
  if (!report) return explain_failure(report.error());
  if (sums.groups().empty() && report->damaged > 0) return lost_to_damage(*report);
  sums.warnings = warnings_of(gaps, *report);
  return sums;
}

Result<Catalog> HistorySource::catalog(const Selector& selector) const {
  Catalog catalog;
  const auto report = history::read_index(matching(selector, std::nullopt),
                                          [&](const history::Series& series, Entries) {
                                            catalog.add(series.labels, series.value_type.type);
                                            return Result<>();
                                          });
  if (!report) return explain_failure(report.error());
  if (catalog.types.empty()) return explain_absence(selector);
  return catalog;
}

Failure HistorySource::explain_absence(const Selector& selector) const {
  Absence absence(selector);
  history::Selection selection = everything();
  Gaps gaps(selector.service, selector.type_or_cpu());
  // With no sample to go by, a range up to now was ended before the newest windows.
  Selector to_now = selector;
  if (wall_now() - selector.range.to < 2 * longest_measured_window)
    to_now.range.to = std::max(selector.range.to, wall_now());
  watch_gaps(selection, to_now, gaps);
  const auto report =
      history::read_index(selection, [&](const history::Series& series, Entries entries) {
        if (absence.note_kind(series.labels, series.value_type.type)) {
          for (const ProfileEntry& entry : entries) {
            absence.note_window({entry.start, entry.start + entry.duration});
          }
        }
        return Result<>();
      });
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
