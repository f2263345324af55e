#include "render/text_diff.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "profile/levels.hpp"
#include "render/amounts.hpp"
#include "render/verdict_words.hpp"
#include "terminal/width.hpp"

namespace wick::render {
namespace {

using query::Diff;
using query::Measure;

bool is_of_cpu(const Diff& diff) {
  return diff.next.metadata.measured.type == ProfileType::Cpu;
}

// "cores", "bytes", "time": what a comparison by amount is of.
std::string amount_word(const Diff& diff) {
  return diff.load_unit == "nanoseconds" ? "time" : diff.load_unit;
}

std::string side_line(std::string_view name, const query::DiffSide& side,
                      const Terminal& terminal) {
  const query::Metadata& metadata = side.metadata;
  std::vector<std::string> parts;
  if (!side.title.empty()) parts.push_back(side.title);
  if (metadata.range && metadata.range->from != WallTime()) {
    const auto [from, to] = *metadata.range;
    parts.push_back(from == to ? "at " + format_utc(to)
                               : fmt::format("{} → {}", format_utc(from), format_utc(to)));
  }
  const auto samples = metadata.samples();
  parts.push_back(samples ? fmt::format("{} samples", *samples) : amount(metadata.total, metadata));
  const bool level = metadata.measured.type.is_level();
  const auto load = side.load(metadata.total);
  // A level's instances may take turns, and its total is a load already.
  const double instances =
      level ? metadata.instances : static_cast<double>(side.presence.instances);
  if (load && (level ? instances > 1.005 : side.presence.time > Duration::zero())) {
    parts.push_back(quantity(*load, metadata.load_unit()) +
                    (instances > 1
                         ? fmt::format(" on each of {} instances", quantity(instances, "count"))
                         : ""));
  }
  parts[0].insert(0, fmt::format("{:<6}", name));
  return dotted_line(terminal, "", parts);
}

size_t figure_columns(const Diff& diff, Measure by) {
  return by == Measure::Share || is_of_cpu(diff) ? 7 : 12;
}

std::string column_titles(const Diff& diff, Measure by, const Terminal& terminal) {
  return dotted_line(terminal, ink::dim,
                     {fmt::format("{0:>{3}} {1:>{3}}  {2:>{3}}   FRAME", "BASE", "NEW", "CHANGE",
                                  figure_columns(diff, by))});
}

std::string figures_of(const Diff& diff, Measure by, int64_t base, int64_t next) {
  if (by == Measure::Share) {
    const double before = query::percent(base, diff.base.metadata.total);
    const double after = query::percent(next, diff.next.metadata.total);
    return fmt::format("{:6.1f}% {:6.1f}% {:+8.1f}", before, after, after - before);
  }
  const double before = diff.base.load(base).value_or(0);
  const double after = diff.next.load(next).value_or(0);
  const auto cell = [&](double load) {
    return is_of_cpu(diff) ? fmt::format("{:.3f}", load) : bare_quantity(load, diff.load_unit);
  };
  const size_t columns = figure_columns(diff, by);
  return fmt::format("{0:>{3}} {1:>{3}} {2:>{4}}", cell(before), cell(after),
                     (after < before ? "-" : "+") + cell(std::abs(after - before)), columns,
                     columns + 1);
}

std::string shift_row(const Diff& diff, const query::Shift& shift, const std::string& label,
                      const Terminal& terminal) {
  std::string figures = figures_of(diff, diff.by, shift.base, shift.next);
  figures += shift.within_noise() ? " ~ " : "   ";
  const std::string_view direction = shift.points > 0 ? ink::hot : ink::cold;
  return paint(terminal, shift.within_noise() ? ink::dim : direction, figures) +
         fit(terminal, label, figures.size()) + "\n";
}

std::string finding_rows(const Diff& diff, const std::vector<query::Regression>& findings,
                         size_t top, const Terminal& terminal) {
  std::string text = column_titles(diff, diff.by, terminal);
  for (const query::Regression& finding : findings | std::views::take(top)) {
    const std::string label = site_label(terminal, finding.change.site);
    text += shift_row(diff, finding.shift(), finding.in_callees ? label + " (with callees)" : label,
                      terminal);
  }
  if (findings.size() > top) text += fmt::format("and {} more\n", findings.size() - top);
  return text;
}

// "at cart.py:17, in deepcopy (copy.py), 0.05 → 0.15 cores"
std::vector<std::string> details_of(const Diff& diff, const query::Finding& finding, Measure by,
                                    const Terminal& terminal) {
  std::vector<std::string> parts;
  if (finding.site.line != 0) parts.push_back("at " + place_label(terminal, finding.site));
  if (!finding.callee.empty()) parts.push_back("in " + finding.callee);
  std::string load = load_change(diff, finding.base, finding.next);
  if (by == Measure::Share && !load.empty()) parts.push_back(std::move(load));
  if (!finding.was.empty()) parts.push_back("was " + finding.was);
  return parts;
}

std::string verdict_text(const Diff& diff, size_t top, const Terminal& terminal) {
  constexpr std::array inks = {ink::bold, ink::hot, ink::cold, ink::warm};
  std::string text = paint(terminal, inks.at(static_cast<size_t>(diff.verdict.outcome)),
                           trim(wrapped(verdict_headline(diff), 0, terminal))) +
                     "\n";
  const std::vector<query::Finding> findings = shown_findings(diff.verdict);
  // A level that grows throughout keeps its shares.
  const Measure by = diff.next.metadata.measured.type.is_level() ? diff.by : Measure::Share;
  if (!findings.empty()) text += column_titles(diff, by, terminal);
  for (const query::Finding& finding : findings | std::views::take(top)) {
    const std::string figures = figures_of(diff, by, finding.base, finding.next) + "   ";
    text += paint(terminal, finding.is_growth() ? ink::hot : ink::cold, figures) +
            fit(terminal, finding.site.name, figures.size()) + "\n";
    const std::vector<std::string> parts = details_of(diff, finding, by, terminal);
    if (parts.empty()) continue;
    const size_t margin = terminal.columns.value_or(80) >= 80 ? figures.size() : 2;
    Terminal narrower = terminal;
    if (narrower.columns) *narrower.columns -= margin;
    const std::string details = dotted_line(narrower, ink::dim, parts);
    for (const std::string_view line : split(trim(details), '\n'))
      text += fmt::format("{:{}}{}\n", "", margin, line);
  }
  for (const std::string& note : verdict_notes(diff)) text += wrapped(note, 0, terminal);
  return text;
}

std::string changes_table(const Diff& diff, std::span<const query::Change> changes, size_t top,
                          query::Order order, const Terminal& terminal) {
  std::string text = column_titles(diff, diff.by, terminal);
  for (const query::Change& change : changes | std::views::take(top)) {
    const query::Shift& shift = order == query::Order::Self ? change.self : change.total;
    if (shift.base != 0 || shift.next != 0)
      text += shift_row(diff, shift, site_label(terminal, change.site), terminal);
  }
  return text;
}

std::string changes_title(const Diff& diff) {
  if (diff.order == query::Order::Total) return "Largest changes in total";
  const bool any_clear = std::ranges::any_of(diff.changes, [](const query::Change& change) {
    return std::abs(change.self.points) > 1e-9 && !change.self.within_noise();
  });
  if (any_clear || !diff.is_plain) return "Largest changes in self";
  if (diff.knows_noise()) return "No change in self is beyond sampling noise";
  return diff.by == Measure::Share ? "No share has changed; --by amount compares sizes"
                                   : "No change in self";
}

std::string diff_footer(const Diff& diff, const Terminal& terminal) {
  std::vector<std::string> parts = plan_parts(diff.next.metadata);
  if (diff.next.metadata.length() > Duration::zero()) {
    parts.push_back("window " + rounded_duration(diff.next.metadata.length()));
  }
  parts.emplace_back(diff.knows_noise() ? "~ within sampling noise"
                                        : "this type has no margin for sampling noise");
  return "\n" + dotted_line(terminal, ink::dim, parts);
}

}  // namespace

std::string diff_heading(const Diff& diff, std::string_view view, const Terminal& terminal) {
  std::vector<std::string> parts;
  const std::string& service = diff.next.metadata.service;
  if (!service.empty() && service == diff.base.metadata.service) parts.push_back(service);
  const std::string type =
      is_of_cpu(diff) ? "" : fmt::format("{} ", diff.next.metadata.measured.type.text());
  parts.push_back(
      fmt::format("{}{} by {}", type, view,
                  diff.by == Measure::Share ? "share" : amount_word(diff) + " per instance"));
  if (diff.deploy) parts.push_back("deployed " + format_utc(diff.deploy->time));
  return dotted_line(terminal, ink::bold, parts) + side_line("Base", diff.base, terminal) +
         side_line("New", diff.next, terminal) + "\n";
}

std::string text_diff(const Diff& diff, size_t top, const Terminal& terminal) {
  std::string text = diff_heading(diff, "diff", terminal);
  if (!diff.is_plain) text += verdict_text(diff, top, terminal) + "\n";
  if (!diff.group_key.empty()) {
    std::vector<query::Change> groups = diff.groups;
    for (query::Change& group : groups) {
      if (group.site.name.empty()) group.site.name = "(none)";
    }
    text += dotted_line(terminal, ink::bold, {"Largest changes by " + diff.group_key});
    return text + changes_table(diff, groups, top, query::Order::Self, terminal) +
           diff_footer(diff, terminal);
  }
  const auto same = [](const query::Change& a, const query::Change& b) {
    return a.site == b.site && a.self.points == b.self.points;
  };
  const auto callers = diff.callers | std::views::take(top);
  if (!std::ranges::equal(callers, diff.changes | std::views::take(callers.size()), same)) {
    text += dotted_line(terminal, ink::bold, {"Largest changes by the program's own caller"});
    text += changes_table(diff, diff.callers, top, query::Order::Self, terminal) + "\n";
  }
  text += dotted_line(terminal, ink::bold, {changes_title(diff)});
  return text + changes_table(diff, diff.changes, top, diff.order, terminal) +
         diff_footer(diff, terminal);
}

std::string text_check(const Diff& diff, const query::Check& check, size_t top,
                       const Terminal& terminal) {
  std::string text = diff_heading(diff, "check", terminal);
  const std::string limit =
      fmt::format("by more than {}{}", check.limits.max_increase,
                  diff.by == Measure::Share ? " points" : "% of the base's " + amount_word(diff));
  if (check.regressions.empty()) {
    text += dotted_line(terminal, ink::bold, {"PASS", "no function clearly grew " + limit});
  } else {
    const size_t count = check.regressions.size();
    text += dotted_line(
        terminal, ink::hot,
        {"FAIL", fmt::format("{} function{} grew {}", count, count == 1 ? "" : "s", limit)});
    if (diff.is_plain) text += finding_rows(diff, check.regressions, top, terminal);
  }
  if (!diff.is_plain) return text + verdict_text(diff, top, terminal) + diff_footer(diff, terminal);
  if (!check.unproven.empty()) {
    text += "\n" + dotted_line(terminal, ink::bold,
                               {"Over the limit, but within noise", "more samples would tell"});
    text += finding_rows(diff, check.unproven, top, terminal);
  }
  return text + diff_footer(diff, terminal);
}

}  // namespace wick::render
