#include "query/table_sum.hpp"

namespace wick::query {

// A call's total is what the running sum grows by while it is on the stack. Only a function's
// outermost call counts, so that recursion counts once.
void TableSum::add(const SiteStacks& stacks) {
  const SiteId* const sites = stacks.sites.all(stacks.detail).data();
  rows_.resize(numbers_.size());
  std::vector<Row*> path(stacks.table.max_depth());
  Row** const root = path.data();
  Row** top = root;
  Row* const rows = rows_.data();
  int64_t sum = 0;
  const auto return_to = [&](uint32_t depth) {
    while (top > root + depth) {
      Row& row = **--top;
      row.total += sum & -int64_t{--row.open_calls == 0};
    }
  };
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    return_to(stacks.table.stacks()[id].shared);
    for (const FrameId frame : stacks.table.own_frames(id)) {
      Row& row = *(*top++ = rows + sites[frame]);
      row.total -= sum & -int64_t{row.open_calls++ == 0};
    }
    sum += stacks.values[id];
    if (top > root) top[-1]->self += stacks.values[id];
  }
  return_to(0);
}

void TableSum::add_leaves(const SiteStacks& stacks) {
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    if (stacks.values[id] == 0) continue;
    const SiteId site = stacks.site(stacks.table.frames()[id]);
    if (site >= rows_.size()) rows_.resize(numbers_.size());
    rows_[site].self += stacks.values[id];
    rows_[site].total += stacks.values[id];
  }
}

void TableSum::add(const std::vector<TopRow>& rows) {
  for (const TopRow& row : rows) {
    const SiteId site = numbers_.number(row.site);
    rows_.resize(numbers_.size());
    rows_[site].self += row.self;
    rows_[site].total += row.total;
  }
}

std::vector<TopRow> TableSum::rows() const {
  std::vector<TopRow> rows;
  for (SiteId site = 0; site < rows_.size(); ++site) {
    if (rows_[site].total == 0) continue;
    rows.push_back({numbers_.site(site), rows_[site].self, rows_[site].total});
  }
  return rows;
}

}  // namespace wick::query
