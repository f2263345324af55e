#include "render/text_diff.hpp"

#include <algorithm>
#include <ranges>

#include "profile/levels.hpp"
#include "render/amounts.hpp"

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

size_t figure_columns(const Diff& diff) {
  return diff.by == Measure::Share || is_of_cpu(diff) ? 7 : 12;
}

std::string column_titles(const Diff& diff, const Terminal& terminal) {
  return dotted_line(terminal, ink::dim,
                     {fmt::format("{0:>{3}} {1:>{3}}  {2:>{3}}   FRAME", "BASE", "NEW", "CHANGE",
                                  figure_columns(diff))});
}

std::string shift_row(const Diff& diff, const query::Shift& shift, const std::string& label,
                      const Terminal& terminal) {
  std::string figures;
  if (diff.by == Measure::Share) {
    figures = fmt::format("{:6.1f}% {:6.1f}% {:+8.1f}",
                          query::percent(shift.base, diff.base.metadata.total),
                          query::percent(shift.next, diff.next.metadata.total), shift.points);
  } else {
    const double before = diff.base.load(shift.base).value_or(0);
    const double after = diff.next.load(shift.next).value_or(0);
    const auto cell = [&](double load) {
      return is_of_cpu(diff) ? fmt::format("{:.3f}", load) : bare_quantity(load, diff.load_unit);
    };
    figures = fmt::format("{0:>{3}} {1:>{3}} {2:>{4}}", cell(before), cell(after),
                          (after < before ? "-" : "+") + cell(std::abs(after - before)),
                          figure_columns(diff), figure_columns(diff) + 1);
  }
  figures += shift.within_noise() ? " ~ " : "   ";
  const std::string_view direction = shift.points > 0 ? ink::hot : ink::cold;
  return paint(terminal, shift.within_noise() ? ink::dim : direction, figures) +
         fit(terminal, label, figures.size()) + "\n";
}

std::string finding_rows(const Diff& diff, const std::vector<query::Finding>& findings, size_t top,
                         const Terminal& terminal) {
  std::string text = column_titles(diff, terminal);
  for (const query::Finding& finding : findings | std::views::take(top)) {
    const std::string label = site_label(terminal, finding.change.site);
    text += shift_row(diff, finding.shift(), finding.in_callees ? label + " (with callees)" : label,
                      terminal);
  }
  if (findings.size() > top) text += fmt::format("and {} more\n", findings.size() - top);
  return text;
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
  const bool any_clear = std::ranges::any_of(diff.changes, [](const query::Change& change) {
    return std::abs(change.self.points) > 1e-9 && !change.self.within_noise();
  });
  const char* none = diff.knows_noise() ? "No change in self is beyond sampling noise"
                     : diff.by == Measure::Share
                         ? "No share has changed; --by amount compares sizes"
                         : "No change in self";
  text += dotted_line(terminal, ink::bold, {any_clear ? "Largest changes in self" : none});
  text += column_titles(diff, terminal);
  for (const query::Change& change : diff.changes | std::views::take(top)) {
    if (change.self.base == 0 && change.self.next == 0) continue;
    text += shift_row(diff, change.self, site_label(terminal, change.site), terminal);
  }
  const auto same = [](const query::Change& a, const query::Change& b) {
    return a.site == b.site && a.self.points == b.self.points;
  };
  const auto callers = diff.callers | std::views::take(top);
  if (!std::ranges::equal(callers, diff.changes | std::views::take(callers.size()), same)) {
    text +=
        "\n" + dotted_line(terminal, ink::bold, {"Largest changes by the program's own caller"});
    text += column_titles(diff, terminal);
    for (const query::Change& change : callers) {
      text += shift_row(diff, change.self, site_label(terminal, change.site), terminal);
    }
  }
  return text + diff_footer(diff, terminal);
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
    text += finding_rows(diff, check.regressions, top, terminal);
  }
  if (!check.unproven.empty()) {
    text += "\n" + dotted_line(terminal, ink::bold,
                               {"Over the limit, but within noise", "more samples would tell"});
    text += finding_rows(diff, check.unproven, top, terminal);
  }
  return text + diff_footer(diff, terminal);
}

}  // namespace wick::render
