#include "render/text_report.hpp"

#include <algorithm>
#include <ranges>

#include "render/amounts.hpp"
#include "render/text_graph.hpp"

namespace wick::render {
namespace {

std::string_view measure_word(const ValueType& measured) {
  if (measured.unit == "nanoseconds" || measured.type == ProfileType::Cpu) return "time";
  if (measured.type == ProfileType::ContentionCount) return "waits";
  return measured.type == ProfileType::Threads ? measured.type.text() : measured.unit;
}

std::string table(const query::Report& report, const Terminal& terminal) {
  const query::Metadata& metadata = report.metadata;
  const std::string title =
      fmt::format("Top {} by self {}", report.top.size(), measure_word(metadata.measured));
  const size_t rank_columns = std::max<size_t>(4, std::to_string(report.top.size()).size());
  // A share of bytes or of waits says little without the amount.
  const bool with_amounts =
      metadata.measured.type != ProfileType::Cpu && terminal.columns.value_or(80) >= 60;
  const auto cell = [&](const std::string& text) {
    return with_amounts ? fmt::format("{:>10}  ", text) : "";
  };
  std::string text = dotted_line(terminal, ink::bold, {title});
  text += dotted_line(
      terminal, ink::dim,
      {fmt::format("{:>{}}  SELF %  TOTAL %  {}FRAME", "#", rank_columns, cell("SELF"))});
  size_t rank = 0;
  for (const query::TopRow& row : report.top) {
    const std::string figures = fmt::format(
        "{:{}}  {:5.1f}%  {:6.1f}%  {}", ++rank, rank_columns,
        query::percent(row.self, metadata.total), query::percent(row.total, metadata.total),
        cell(bare_quantity(metadata.in_units(row.self), metadata.measured.unit)));
    text += figures + fit(terminal, site_label(terminal, row.site), figures.size()) + "\n";
  }
  return text;
}

// Left out where it would repeat the table.
std::string callers_table(const query::Report& report, const Terminal& terminal) {
  const auto same = [](const query::TopRow& a, const query::TopRow& b) {
    return a.site == b.site && a.self == b.self;
  };
  if (std::ranges::equal(report.callers, report.top | std::views::take(report.callers.size()),
                         same))
    return {};
  const query::Metadata& metadata = report.metadata;
  std::string text =
      dotted_line(terminal, ink::bold,
                  {fmt::format("Top {} by the program's own caller", report.callers.size())});
  text += dotted_line(terminal, ink::dim, {"   SHARE      AMOUNT  FRAME"});
  for (const query::TopRow& row : report.callers) {
    const std::string figures =
        fmt::format("{:7.1f}%  {:>10}  ", query::percent(row.self, metadata.total),
                    bare_quantity(metadata.in_units(row.self), metadata.measured.unit));
    text += figures + fit(terminal, site_label(terminal, row.site), figures.size()) + "\n";
  }
  return text + "\n";
}

}  // namespace

std::string text_report(const query::Report& report, const Terminal& terminal,
                        std::string_view untitled) {
  std::string text = heading(report.metadata, terminal, untitled, "profile") + "\n";
  if (terminal.columns) text += text_graph(report.flame, terminal) + "\n";
  return text + table(report, terminal) + "\n" + callers_table(report, terminal) +
         footer(report.metadata, terminal);
}

}  // namespace wick::render
