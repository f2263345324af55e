#include "render/csv.hpp"

#include "base/text.hpp"
#include "query/report.hpp"

namespace wick::render {

std::string csv_cell(std::string_view text) {
  const std::string safe = printable(text);
  std::string cell;
  // Where the list separator is ';', a spreadsheet starts a cell after each one, quoted or not.
  bool may_start_cell = true;
  for (const char byte : safe) {
    if (may_start_cell && std::string_view("=+-@").find(byte) != std::string_view::npos) {
      cell += '\'';
    }
    may_start_cell = byte == ';' || (may_start_cell && (byte == ' ' || byte == '"'));
    cell.append(byte == '"' ? 2 : 1, byte);
  }
  return cell.find_first_of("\",;") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_table(std::span<const query::TopRow> rows, int64_t total, std::string_view unit,
                      int64_t scale) {
  const auto figure = [scale](int64_t value) {
    if (value % scale == 0) return std::to_string(value / scale);
    return fmt::format("{}", static_cast<double>(value) / static_cast<double>(scale));
  };
  std::string text = "name,self,total,self_percent,total_percent,unit,file,line\r\n";
  const std::string unit_cell = csv_cell(unit);
  for (const query::TopRow& row : rows) {
    text += fmt::format("{},{},{},{:.2f},{:.2f},{},{},{}\r\n", csv_cell(row.site.name),
                        figure(row.self), figure(row.total), query::percent(row.self, total),
                        query::percent(row.total, total), unit_cell, csv_cell(row.site.file),
                        row.site.line == 0 ? "" : std::to_string(row.site.line));
  }
  return text;
}

}  // namespace wick::render
