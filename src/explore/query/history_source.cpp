#include "query/history_source.hpp"

#include <algorithm>

#include "history/access.hpp"
#include "history/reader.hpp"
#include "query/absence.hpp"
#include "query/gaps.hpp"
#include "query/history_stacks.hpp"
#include "query/history_sums.hpp"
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
  selection.filter = selector.sample_filter();
  selection.has_series = [filter = selection.filter,
                          type = std::move(type)](const history::Series& series) {
    return (!type || series.value_type.type == *type) &&
           filter.may_keep(series.labels, series.sample_keys);
  };
  selection.has_profile = [&selector](const ProfileEntry& entry) {
    const auto holds = [&](const TimeRange& range) {
      if (selector.is_exact)
        return entry.start < range.to && entry.start + entry.duration > range.from;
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
  const auto report = sum_history(selection, selector, step, group_by, sums);
  if (!report) return explain_failure(report.error());
  if (sums.groups().empty() && report->damaged > 0) return lost_to_damage(*report);
  sums.warnings = warnings_of(gaps, *report);
  return sums;
}

Result<> HistorySource::windows(const Selector& selector, const VisitWindow& visit) const {
  const auto report = history::read_profiles(matching(selector, selector.type_or_cpu()), visit);
  if (!report) return explain_failure(report.error());
  return {};
}

Result<std::vector<TimeRange>> HistorySource::outages(const TimeRange& range) const {
  // Windows follow each other, and the newest takes a moment to be stored.
  constexpr Duration seam = std::chrono::seconds(1);
  history::Selection selection = everything();
  selection.from = range.from;
  selection.to = range.to;
  selection.has_series = [](const history::Series&) { return false; };
  std::vector<Stretch> windows;
  Duration longest = default_window;
  selection.on_window = [&](const history::WindowEntry& window) {
    windows.push_back({window.start, window.start + window.duration});
    longest = std::max(longest, window.duration);
  };
  const auto report = history::read_index(selection, [](auto&&...) { return Result<>(); });
  if (!report) return explain_failure(report.error());
  std::vector<TimeRange> found;
  if (!report->coverage || report->damaged > 0) return found;
  WallTime collected = std::max(range.from, report->coverage->from);
  for (const Stretch& run : union_of(std::move(windows))) {
    if (run.from - collected > seam) found.push_back({collected, run.from});
    collected = run.to;
  }
  const WallTime end = std::min(range.to, wall_now());
  const bool may_be_open =
      wall_now() - report->coverage->to < 2 * longest && collected >= report->coverage->to;
  if (end - collected > seam && !may_be_open) found.push_back({collected, end});
  return found;
}

Selector HistorySource::widened(Selector selector) const {
  selector = ProfileSource::widened(std::move(selector));
  const auto is_usual = [](const auto& label) {
    return label.first == host_label || label.first == project_label ||
           label.first == version_label;
  };
  if (std::ranges::all_of(selector.labels, is_usual)) return selector;
  // A Go program's keys.
  std::set<std::string> keys;
  std::ignore = history::read_index(
      matching(selector, selector.type_or_cpu()), [&](const history::Series& series, Entries) {
        keys.insert(series.sample_keys.begin(), series.sample_keys.end());
        return Result<>();
      });
  std::erase_if(selector.labels, [&](const auto& label) { return keys.contains(label.first); });
  return selector;
}

Result<Catalog> HistorySource::catalog(const Selector& selector) const {
  Catalog catalog;
  const auto report = history::read_index(matching(selector, std::nullopt),
                                          [&](const history::Series& series, Entries) {
                                            catalog.add(series.labels, series.value_type.type);
                                            if (!series.value_type.type.is_event())
                                              catalog.add_keys(series.sample_keys);
                                            return Result<>();
                                          });
  if (!report) return explain_failure(report.error());
  if (catalog.types.empty()) return explain_absence(selector);
  return catalog;
}

// Nothing if its processes have no samples either.
std::optional<Failure> HistorySource::explain_samples(const Selector& selector) const {
  Selector whole = widened(selector);
  if (whole.labels == selector.labels && !selector.is_exact) return std::nullopt;
  if (selector.is_exact) whole.range.from -= longest_measured_window;
  std::vector<std::string> keys;
  for (const auto& [key, value] : selector.labels) {
    if (!whole.labels.contains(key) && !is_id_label(key)) keys.push_back(key);
  }
  const auto found = sums(whole, std::chrono::days(1), keys);
  if (!found || found->groups().empty()) return std::nullopt;
  std::vector<std::string> labels;
  for (const auto& [group, points] : found->groups()) {
    if (!group.empty()) labels.push_back(describe(group));
  }
  return explain_unmatched(selector, describe(only_labels(selector.labels, keys)), labels);
}

Failure HistorySource::explain_absence(const Selector& asked) const {
  if (auto failure = explain_samples(asked)) return std::move(*failure);
  const Selector selector = widened(asked);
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
