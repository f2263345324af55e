#include "render/text_report.hpp"

#include "render/amounts.hpp"
#include "render/text_graph.hpp"

namespace wick::render {
namespace {

std::string table(const query::Report& report, const Terminal& terminal) {
  const ValueType& measured = report.metadata.measured;
  const bool timed = measured.unit == "nanoseconds" || measured.type == "cpu";
  const std::string title =
      fmt::format("Top {} by self {}", report.top.size(), timed ? "time" : measured.unit);
  const size_t rank_columns = std::max<size_t>(4, std::to_string(report.top.size()).size());
  std::string text = dotted_line(terminal, ink::bold, {title});
  text += dotted_line(terminal, ink::dim,
                      {fmt::format("{:>{}}  SELF %  TOTAL %  FRAME", "#", rank_columns)});
  size_t rank = 0;
  for (const query::TopRow& row : report.top) {
    const std::string figures = fmt::format("{:{}}  {:5.1f}%  {:6.1f}%  ", ++rank, rank_columns,
                                            query::percent(row.self, report.metadata.total),
                                            query::percent(row.total, report.metadata.total));
    text += figures + fit(terminal, site_label(terminal, row.site), figures.size()) + "\n";
  }
  return text;
}

}  // namespace

std::string text_report(const query::Report& report, const Terminal& terminal,
                        std::string_view untitled) {
  std::string text = heading(report.metadata, terminal, untitled, "profile") + "\n";
  if (terminal.columns) text += text_graph(report.flame, terminal) + "\n";
  return text + table(report, terminal) + "\n" + footer(report.metadata, terminal);
}

}  // namespace wick::render
