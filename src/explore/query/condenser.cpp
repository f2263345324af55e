#include "query/condenser.hpp"

#include <algorithm>
#include <cmath>

#include "formats/spelling.hpp"

namespace wick::query {
namespace {

using pyroscope::CallTree;

constexpr size_t max_table_rows = 1'000'000;
constexpr size_t least_kept_nodes = 16'384;
constexpr size_t most_kept_nodes = 65'536;

struct NodeValues {
  std::vector<int64_t> self;  // zero where the filter drops the stack
  std::vector<int64_t> total;
};

// One for each name.
std::vector<Site> sites_of(const CallTree& tree) {
  std::vector<bool> is_called(tree.names.size());
  for (const CallTree::Node& node : tree.nodes) {
    if (node.depth > 1) is_called[node.name] = true;
  }
  std::vector<Site> sites;
  sites.reserve(tree.names.size());
  for (const std::string& name : tree.names) {
    sites.push_back(Site::of(formats::infer_from_spelling({name}, !is_called[sites.size()]),
                             Detail::Functions));
  }
  return sites;
}

NodeValues filtered_values(const CallTree& tree, std::span<const Site> sites,
                           const StackFilter& filter) {
  std::vector<uint8_t> by_name;
  by_name.reserve(tree.names.size());
  for (const Site& site : sites) by_name.push_back(filter.marks(site.text()));
  NodeValues values;
  values.self.reserve(tree.nodes.size());
  std::vector<uint8_t> by_depth;
  for (const CallTree::Node& node : tree.nodes) {
    by_depth.resize(node.depth);
    by_depth.push_back(by_depth.empty() ? 0 : by_depth.back() | by_name[node.name]);
    values.self.push_back(filter.keeps(by_depth.back()) ? node.self : 0);
  }
  // Backwards, a node comes after its callees.
  values.total = values.self;
  std::vector<int64_t> of_callees(std::ranges::max(tree.nodes, {}, &CallTree::Node::depth).depth +
                                  2);
  for (size_t at = tree.nodes.size(); at-- > 0;) {
    const uint32_t depth = tree.nodes[at].depth;
    values.total[at] += std::exchange(of_callees[depth + 1], 0);
    of_callees[depth] += values.total[at];
  }
  return values;
}

// A function's total is that of its outermost calls, so that recursion counts once.
std::vector<TopRow> table_of(const CallTree& tree, std::span<const Site> sites,
                             const NodeValues& values) {
  std::vector<TopRow> rows(tree.names.size());
  std::vector<uint32_t> open_calls(tree.names.size());
  std::vector<uint32_t> path;
  for (size_t at = 1; at < tree.nodes.size(); ++at) {
    const auto [depth, name, self] = tree.nodes[at];
    for (; path.size() >= depth; path.pop_back()) --open_calls[path.back()];
    path.push_back(name);
    rows[name].self += values.self[at];
    if (open_calls[name]++ == 0) rows[name].total += values.total[at];
  }
  for (size_t name = 0; name < rows.size(); ++name) rows[name].site = sites[name];
  std::erase_if(rows, [](const TopRow& row) { return row.total == 0; });
  return rows;
}

FlameTree widest_of(const CallTree& tree, std::vector<Site> sites, const NodeValues& values,
                    size_t max_nodes) {
  const int64_t least = least_of_widest(values.total, max_nodes);
  FlameTree widest{std::move(sites)};
  for (size_t at = 0; at < tree.nodes.size(); ++at) {
    if (at == 0 || values.total[at] >= least) {
      widest.nodes.push_back(
          {tree.nodes[at].depth, tree.nodes[at].name, values.self[at], values.total[at]});
    } else if (values.total[at] > 0) {
      widest.pruned = true;
    }
  }
  return widest;
}

}  // namespace

// More than the view shows: two sides of a comparison differ in which nodes are widest.
size_t Condenser::kept_nodes() const {
  return 2 * std::clamp(view_.options.max_nodes, least_kept_nodes, most_kept_nodes);
}

Result<> Condenser::count(int64_t total, int64_t kept) {
  if (__builtin_add_overflow(total_, total, &total_) ||
      std::max(rows_.size(), lines_.size()) > max_table_rows) {
    return fail(ErrorKind::Invalid, "too much data for one profile; ask for a shorter range");
  }
  kept_ += kept;
  return {};
}

Result<> Condenser::add(Profile profile) {
  const int64_t total = profile.total();
  view_.filter.apply(profile);
  TRY(count(total, profile.total()));
  Tables tables = make_tables(profile, view_.options);
  rows_.add(std::move(tables.rows));
  lines_.add(std::move(tables.lines));
  callers_.add(std::move(tables.callers));
  graph_.add(flame_tree(profile, view_.options.detail, 4 * kept_nodes()));
  return {};
}

Result<> Condenser::add(const CallTree& tree) {
  std::vector<Site> sites = sites_of(tree);
  const NodeValues values = filtered_values(tree, sites, view_.filter);
  int64_t total = 0;
  for (const CallTree::Node& node : tree.nodes) total += node.self;
  TRY(count(total, values.total.front()));
  rows_.add(table_of(tree, sites, values));
  // A node that is wide in the sum is then hardly ever left out of a part.
  graph_.add(widest_of(tree, std::move(sites), values, 4 * kept_nodes()));
  return {};
}

void Condenser::estimate_lines(Profile some) {
  view_.filter.apply(some);
  graph_.add_places(flame_tree(some, Detail::Functions, 4 * kept_nodes()));
  // Each function's own total is known, so only its split between lines is estimated.
  std::map<std::string, std::pair<TopRow, TopRow>> functions;
  for (TopRow& row : top_table(some, Detail::Functions))
    functions[row.site.name].first = {{}, row.self, row.total};
  for (const TopRow& row : rows_.rows())
    functions[row.site.name].second = {{}, row.self, row.total};
  const auto scaled = [](int64_t value, int64_t of_some, int64_t of_all) -> int64_t {
    if (of_some == 0) return 0;
    return std::llround(static_cast<double>(value) / static_cast<double>(of_some) *
                        static_cast<double>(of_all));
  };
  std::vector<TopRow> lines = top_table(some, Detail::Lines);
  for (TopRow& line : lines) {
    const auto& [in_some, in_all] = functions[line.site.name];
    line.self = scaled(line.self, in_some.self, in_all.self);
    line.total = std::max(line.self, scaled(line.total, in_some.total, in_all.total));
  }
  lines_.add(std::move(lines));
}

Selected Condenser::finish() && {
  Selected selected{.metadata = {.unfiltered_total = total_},
                    .tables = Tables{rows_.rows(), lines_.rows(), callers_.rows()}};
  // Less than this does not show in a share with one decimal.
  if (const int64_t bound = graph_.error_bound();
      view_.options.max_nodes > 1 && bound > kept_ / 2000) {
    selected.metadata.warnings.push_back(fmt::format(
        "the table is exact, but the graph is approximate: a call may lack up to {:.2f}% of the "
        "total",
        100 * static_cast<double>(bound) / static_cast<double>(kept_)));
  }
  selected.profile = std::move(graph_).finish(kept_nodes());
  return selected;
}

}  // namespace wick::query
