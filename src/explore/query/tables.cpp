#include "query/tables.hpp"

#include <algorithm>

#include "query/callers.hpp"

namespace wick::query {

Tables make_tables(const Profile& profile, const ReportOptions& options, size_t limit) {
  Tables tables{top_table(profile, options.detail, limit)};
  if (options.locations) tables.lines = top_table(profile, Detail::Lines);
  if (const auto callers = by_caller(profile)) {
    tables.callers = top_table(*callers, options.detail, limit);
  }
  return tables;
}

void TableSum::add(std::vector<TopRow> rows) {
  for (TopRow& row : rows) {
    const FrameKind kind = row.site.kind;
    Values& sum = rows_[std::move(row.site)];
    sum.kind = prevailing_kind(sum.kind, kind);
    sum.self += row.self;
    sum.total += row.total;
  }
}

std::vector<TopRow> TableSum::rows() const {
  std::vector<TopRow> rows;
  rows.reserve(rows_.size());
  for (const auto& [site, sum] : rows_) {
    rows.push_back({site, sum.self, sum.total});
    rows.back().site.kind = sum.kind;
  }
  std::ranges::stable_sort(rows, std::greater(), &TopRow::self);
  return rows;
}

}  // namespace wick::query
