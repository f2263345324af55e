// Every table that an answer shows. Any thread.
#pragma once

#include <vector>

#include "query/analysis.hpp"

namespace wick::query {

struct ReportOptions {
  size_t top = 10;
  size_t max_nodes = 16'384;
  Detail detail = Detail::Functions;
  bool locations = false;  // also find hot lines
};

// Each is in the order of top_table.
struct Tables {
  std::vector<TopRow> rows;
  std::vector<TopRow> lines;    // by line, with `locations`
  std::vector<TopRow> callers;  // of by_caller, for the types that have it
};

// `limit` is on `rows` and `callers`.
Tables make_tables(const Profile& profile, const ReportOptions& options, size_t limit = SIZE_MAX);

}  // namespace wick::query
