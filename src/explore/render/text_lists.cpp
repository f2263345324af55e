#include "render/text_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "render/amounts.hpp"

namespace wick::render {
namespace {

constexpr size_t widest_sparkline = 60;

// The amount itself where there is no load.
std::string load_cell(int64_t value, Duration length, const query::Metadata& metadata) {
  const auto load = metadata.load(value, length);
  return load ? bare_quantity(*load, metadata.load_unit()) : amount(value, metadata);
}

// "Cores", "Threads", "Bytes/s".
std::string load_title(const query::Metadata& metadata) {
  std::string title = metadata.load(0, metadata.length()) ? metadata.load_unit() : "total";
  if (!title.empty()) title[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(title[0])));
  return title;
}

double height_of(const query::TimelinePoint& point, const query::Metadata& metadata) {
  return metadata.load(point.value, point.length).value_or(static_cast<double>(point.value));
}

// Each column shows the highest of its steps, so that a short spike stays visible.
std::string sparkline(const query::TimelineSeries& series, const query::Timeline& timeline,
                      size_t columns, double highest) {
  constexpr std::array bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto steps =
      static_cast<size_t>((timeline.metadata.length() - Duration(1)) / timeline.step) + 1;
  const size_t per_column = (steps + columns - 1) / columns;
  std::vector<double> levels((steps + per_column - 1) / per_column);
  for (const query::TimelinePoint& point : series.points) {
    const auto step =
        static_cast<size_t>((point.start - timeline.metadata.range->from) / timeline.step);
    levels[step / per_column] =
        std::max(levels[step / per_column], height_of(point, timeline.metadata));
  }
  std::string line;
  for (const double level : levels) {
    line += level == 0 ? "·"
                       : bars[std::min(static_cast<size_t>(level / highest * 8), bars.size() - 1)];
  }
  return line;
}

}  // namespace

std::string text_services(const query::Services& services, const Terminal& terminal) {
  const query::Metadata& metadata = services.metadata;
  size_t load_columns = metadata.cores(0, metadata.length()) ? 7 : 16;
  for (const query::ServiceRow& row : services.rows)
    load_columns = std::max(load_columns, load_cell(row.total, row.load_time, metadata).size());
  std::string title = load_title(metadata);
  std::ranges::transform(title, title.begin(), [](uint8_t c) { return std::toupper(c); });
  std::string text = heading(metadata, terminal, "all services", "services") + "\n";
  text += dotted_line(terminal, ink::dim,
                      {fmt::format("{:>{}}  INSTANCES  SERVICE", title, load_columns)});
  for (const query::ServiceRow& row : services.rows) {
    const std::string figures =
        fmt::format("{:>{}}  {:9}  ", load_cell(row.total, row.load_time, metadata), load_columns,
                    row.instances);
    std::string label = row.name.empty() ? "(no name)" : row.name;
    if (row.load_time < metadata.load_time() * 9 / 10)
      label += " · for " + rounded_duration(row.load_time);
    if (!row.project.empty()) label += " · project " + row.project;
    if (!row.versions.empty()) label += fmt::format(" · version {}", fmt::join(row.versions, ", "));
    if (row.types != std::vector<TypeName>{ProfileType::Cpu}) {
      label += fmt::format(" · types {}",
                           fmt::join(row.types | std::views::transform(&TypeName::text), ", "));
    }
    text += figures + fit(terminal, label, figures.size()) + "\n";
  }
  return text + "\n" + footer(metadata, terminal);
}

std::string text_groups(const query::Groups& groups, size_t top, const Terminal& terminal) {
  const query::Metadata& metadata = groups.metadata;
  const auto shown = groups.rows | std::views::take(top);
  const auto cell = [&](const query::Group& row) {
    return load_cell(row.total, metadata.load_time(), metadata);
  };
  size_t columns = load_title(metadata).size();
  for (const query::Group& row : shown) columns = std::max(columns, cell(row).size());
  std::string titles = fmt::format("{:>{}}   share  {}", load_title(metadata), columns, groups.key);
  std::ranges::transform(titles, titles.begin(), [](uint8_t c) { return std::toupper(c); });
  std::string text = heading(metadata, terminal, "all services", "profile") + "\n" +
                     dotted_line(terminal, ink::dim, {titles});
  for (const query::Group& row : shown) {
    const std::string figures = fmt::format("{:>{}}  {:5.1f}%  ", cell(row), columns,
                                            query::percent(row.total, metadata.total));
    text +=
        figures + fit(terminal, row.value.empty() ? "(none)" : row.value, figures.size()) + "\n";
  }
  if (groups.rows.size() > top) text += fmt::format("and {} more\n", groups.rows.size() - top);
  return text + "\n" + footer(metadata, terminal);
}

std::string text_timeline(const query::Timeline& timeline, size_t top, const Terminal& terminal) {
  const query::Metadata& metadata = timeline.metadata;
  const auto shown = timeline.series | std::views::take(top);
  const auto height = [&](const query::TimelinePoint& point) { return height_of(point, metadata); };
  double highest = 0;
  for (const query::TimelineSeries& series : shown) {
    for (const auto& point : series.points) highest = std::max(highest, height(point));
  }
  std::string text = heading(metadata, terminal, "all services", "timeline") + "\n";
  const bool timed = metadata.load(0, metadata.length()).has_value();
  text += dotted_line(
      terminal, ink::bold,
      {fmt::format("{} by {}", timed ? load_title(metadata) : "Totals", timeline.group_by),
       "step " + rounded_duration(timeline.step)});
  const size_t columns = std::min(widest_sparkline, terminal.columns.value_or(widest_sparkline));
  for (const query::TimelineSeries& series : shown) {
    std::vector<std::string> parts = {series.name.empty() ? "(none)" : series.name};
    if (series.is_rest) parts[0] = "(all others)";
    parts.push_back((timed ? "mean " : "total ") +
                    load_cell(series.total, metadata.load_time(), metadata));
    if (series.points.empty()) {
      text += dotted_line(terminal, "", parts);
      continue;
    }
    const query::TimelinePoint peak = std::ranges::max(series.points, {}, height);
    parts.push_back(fmt::format("peak {} at {}", load_cell(peak.value, peak.length, metadata),
                                format_utc(peak.start)));
    text += dotted_line(terminal, "", parts);
    text += paint(terminal, ink::warm, sparkline(series, timeline, columns, highest)) + "\n";
  }
  if (timeline.series.size() > top)
    text += fmt::format("and {} more\n", timeline.series.size() - top);
  for (const query::Deploy& deploy : timeline.deploys) {
    text += dotted_line(terminal, "",
                        {"Deploy " + format_utc(deploy.time),
                         fmt::format("{} → {}", deploy.previous_version, deploy.version)});
  }
  return text + "\n" + footer(metadata, terminal);
}

}  // namespace wick::render
