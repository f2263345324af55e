#include "query/tables.hpp"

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

}  // namespace wick::query
