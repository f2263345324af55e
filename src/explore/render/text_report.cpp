#include "render/text_report.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "render/amounts.hpp"
#include "render/text_graph.hpp"
#include "terminal/width.hpp"

namespace wick::render {
namespace {

std::string_view measure_word(const ValueType& measured) {
  if (measured.unit == "nanoseconds" || measured.type == ProfileType::Cpu) return "time";
  if (measured.type == ProfileType::ContentionCount) return "waits";
  return measured.type == ProfileType::Threads ? measured.type.text() : measured.unit;
}

// A cell of that many columns, and the gap after it.
std::string padded(std::string_view text, size_t columns) {
  const std::string shown = shorten(printable(text), columns);
  return shown + std::string(columns + 2 - display_width(shown), ' ');
}

// The column of services, where there are several.
class ServiceColumn {
 public:
  ServiceColumn(const query::Report& report, std::span<const query::TopRow> rows,
                const Terminal& terminal) {
    if (!report.metadata.service.empty() || terminal.columns.value_or(80) < 60) return;
    for (const query::TopRow& row : rows) {
      if (!row.site.service.empty())
        width_ = std::max({width_, title.size(), display_width(printable(row.site.service))});
    }
    if (terminal.columns) width_ = std::min(width_, *terminal.columns / 5);
  }

  std::string cell(std::string_view service = title) const {
    return width_ == 0 ? "" : padded(service, width_);
  }

 private:
  static constexpr std::string_view title = "SERVICE";

  size_t width_ = 0;
};

std::string table(const query::Report& report, const Terminal& terminal) {
  const query::Metadata& metadata = report.metadata;
  const std::string title = fmt::format("Top {} by {} {}", report.top.size(),
                                        report.order == query::Order::Self ? "self" : "total",
                                        measure_word(metadata.measured));
  const size_t rank_columns = std::max<size_t>(4, std::to_string(report.top.size()).size());
  // A share of bytes or of waits says little without the amount.
  const bool with_amounts =
      metadata.measured.type != ProfileType::Cpu && terminal.columns.value_or(80) >= 60;
  const auto cell = [&](const std::string& text) {
    return with_amounts ? fmt::format("{:>10}  ", text) : "";
  };
  const ServiceColumn services(report, report.top, terminal);
  std::string text = dotted_line(terminal, ink::bold, {title});
  text += dotted_line(terminal, ink::dim,
                      {fmt::format("{:>{}}  SELF %  TOTAL %  {}{}FRAME", "#", rank_columns,
                                   cell("SELF"), services.cell())});
  size_t rank = 0;
  for (const query::TopRow& row : report.top) {
    const std::string figures = fmt::format(
        "{:{}}  {:5.1f}%  {:6.1f}%  {}{}", ++rank, rank_columns,
        query::percent(row.self, metadata.total), query::percent(row.total, metadata.total),
        cell(bare_quantity(metadata.in_units(row.self), metadata.measured.unit)),
        services.cell(row.site.service));
    text += figures + fit(terminal, site_label(terminal, row.site), display_width(figures)) + "\n";
  }
  if (report.has_interpreter && report.frames == query::Frames::Language) {
    text += dotted_line(terminal, ink::dim,
                        {"The interpreter's own frames are left out", "--frames all shows them"});
  }
  return text;
}

// By row. All are empty on a narrow terminal.
std::vector<std::string> busiest_lines(const query::Report& report, const Terminal& terminal) {
  std::vector<std::string> lines;
  for (const query::TopRow& row : report.callers) {
    const query::Site* line = report.busiest_line(row.site);
    const bool is_shown =
        line != nullptr && row.site.line == 0 && terminal.columns.value_or(80) >= 70;
    lines.push_back(is_shown ? place_label({.columns = 0}, *line) : "");
  }
  return lines;
}

// Left out where it would only repeat the table.
std::string callers_table(const query::Report& report, const Terminal& terminal) {
  const std::vector<std::string> lines = busiest_lines(report, terminal);
  size_t line_columns = 0;
  for (const std::string& line : lines)
    line_columns = std::max(line_columns, display_width(printable(line)));
  if (terminal.columns) line_columns = std::min(line_columns, *terminal.columns / 4);
  const auto same = [](const query::TopRow& a, const query::TopRow& b) {
    return a.site == b.site && a.self == b.self;
  };
  if (line_columns == 0 &&
      std::ranges::equal(report.callers, report.top | std::views::take(report.callers.size()),
                         same))
    return {};
  const query::Metadata& metadata = report.metadata;
  const ServiceColumn services(report, report.callers, terminal);
  const auto line_cell = [&](std::string_view line) {
    return line_columns == 0 ? "" : padded(line, std::max<size_t>(line_columns, 4));
  };
  const size_t count = report.callers.size();
  std::string text = dotted_line(
      terminal, ink::bold,
      report.has_own ? std::vector{fmt::format("Top {} by the program's own caller", count)}
                     : std::vector{fmt::format("Top {} by caller", count),
                                   std::string("no code looks like the program's own; see --own")});
  text += dotted_line(
      terminal, ink::dim,
      {fmt::format("   SHARE      AMOUNT  {}{}FRAME", services.cell(), line_cell("LINE"))});
  for (size_t at = 0; at < count; ++at) {
    const query::TopRow& row = report.callers[at];
    const std::string figures =
        fmt::format("{:7.1f}%  {:>10}  {}{}", query::percent(row.self, metadata.total),
                    bare_quantity(metadata.in_units(row.self), metadata.measured.unit),
                    services.cell(row.site.service), line_cell(lines[at]));
    text += figures + fit(terminal, site_label(terminal, row.site), display_width(figures)) + "\n";
  }
  if (report.outside > 0 && !query::is_outside(report.callers.back().site)) {
    text += dotted_line(terminal, ink::dim,
                        {fmt::format("{:.1f}% is outside the program's own code",
                                     query::percent(report.outside, metadata.total))});
  }
  return text + "\n";
}

}  // namespace

std::string text_report(const query::Report& report, const Terminal& terminal,
                        std::string_view untitled) {
  std::string text = heading(report.metadata, terminal, untitled, "profile") + "\n";
  if (terminal.columns) text += text_graph(report.flame, terminal) + "\n";
  return text + callers_table(report, terminal) + table(report, terminal) + "\n" +
         footer(report.metadata, terminal);
}

}  // namespace wick::render
