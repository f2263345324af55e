// Every table that an answer shows, from one profile or summed over many. Any thread.
#pragma once

#include <map>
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

// The table of several profiles together, without their stacks.
class TableSum {
 public:
  void add(std::vector<TopRow> rows);
  size_t size() const { return rows_.size(); }
  std::vector<TopRow> rows() const;

 private:
  struct Values {
    int64_t self = 0;
    int64_t total = 0;
    FrameKind kind = FrameKind::Process;  // any other prevails over it
  };

  std::map<Site, Values> rows_;
};

}  // namespace wick::query
