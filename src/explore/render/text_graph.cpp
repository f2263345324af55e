#include "render/text_graph.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "query/report.hpp"
#include "render/amounts.hpp"

namespace wick::render {
namespace {

using query::FlameNode;

constexpr size_t max_graph_rows = 40;
constexpr size_t widest_bar = 32;
constexpr size_t percent_columns = 10;  // "  100.0%  "

struct GraphRow {
  const FlameNode* node = nullptr;
  size_t indent = 0;
  size_t skipped = 0;  // if not 0, the row stands for that many frames, from `node` down
};

struct Outline {
  std::vector<GraphRow> rows;
  double least_percent = 0;

  size_t deepest() const { return std::ranges::max(rows, {}, &GraphRow::indent).indent; }
};

// How many nodes from `first` on only pass their time to a single callee.
size_t count_passing(const std::vector<const FlameNode*>& nodes, size_t first, double least) {
  size_t at = first;
  while (at + 1 < nodes.size() && nodes[at + 1]->depth == nodes[at]->depth + 1 &&
         static_cast<double>(nodes[at]->total - nodes[at + 1]->total) < least) {
    ++at;
  }
  return at - first;
}

// Of each run of passing frames only the last `context` are shown.
Outline outline(const query::FlameTree& tree, double least_percent, size_t context) {
  const double least = static_cast<double>(tree.nodes[0].total) * least_percent / 100;
  std::vector<const FlameNode*> nodes;
  for (const FlameNode& node : tree.nodes) {
    if (node.depth == 0 || static_cast<double>(node.total) >= least) nodes.push_back(&node);
  }
  Outline result{.least_percent = least_percent};
  std::vector<size_t> indents = {0};  // for a node at each depth, under the rows so far
  for (size_t at = 0; at < nodes.size();) {
    const FlameNode* node = nodes[at];
    // The root and the process name always show.
    const size_t passing = node->depth < 2 ? 0 : count_passing(nodes, at, least);
    const size_t skipped = passing >= 2 && passing - 2 >= context ? passing - context : 0;
    const size_t indent = indents[node->depth];
    result.rows.push_back({node, indent, skipped});
    const size_t covered = std::max<size_t>(skipped, 1);
    indents.resize(node->depth + covered + 1);
    indents.back() = indent + 1;
    at += covered;
  }
  return result;
}

// Gives up passing frames first and narrow frames second, until the rest fits.
Outline fitting_outline(const query::FlameTree& tree, size_t max_indent) {
  const auto fits = [&](const Outline& tried) {
    return tried.rows.size() <= max_graph_rows && tried.deepest() <= max_indent;
  };
  if (Outline whole = outline(tree, 1, max_graph_rows); fits(whole)) return whole;
  for (const double least_percent : {1, 2, 3, 5, 7, 10, 15, 20, 30, 50}) {
    for (const size_t context : {3, 1, 0}) {
      if (Outline tried = outline(tree, least_percent, context); fits(tried)) return tried;
    }
  }
  return outline(tree, 100, 0);
}

std::string bar_of(size_t length) {
  std::string bar;
  while (length-- > 0) bar += "▇";
  return bar;
}

std::string_view bar_ink(const GraphRow& row, const query::FlameTree& tree) {
  if (row.skipped > 0) return ink::dim;
  if (tree.sites[row.node->site].kind == FrameKind::Kernel) return ink::kernel;
  return query::percent(row.node->self, tree.nodes[0].total) >= 5 ? ink::hot : ink::warm;
}

}  // namespace

std::string text_graph(const query::FlameTree& tree, const Terminal& terminal) {
  const size_t columns = terminal.columns.value_or(120);
  const size_t bar_columns = std::min(widest_bar, columns * 2 / 5);
  const size_t name_columns = columns - bar_columns - percent_columns;
  const Outline shown = fitting_outline(tree, std::max<size_t>(name_columns * 2 / 5, 4));
  const auto share = [&](const GraphRow& row) {
    return query::percent(row.node->total, tree.nodes[0].total) / 100;
  };
  const auto bar_indent = [&](const GraphRow& row) {
    return std::min(row.indent, bar_columns / 2);
  };

  // One scale for all bars, small enough that none is cut off by its indent.
  auto scale = static_cast<double>(bar_columns);
  for (const GraphRow& row : shown.rows) {
    if (share(row) == 0) continue;
    scale = std::min(scale, static_cast<double>(bar_columns - bar_indent(row)) / share(row));
  }

  std::string text;
  for (const GraphRow& row : shown.rows) {
    const size_t length = std::max<size_t>(1, std::lround(share(row) * scale));
    const std::string label = row.skipped > 0 ? fmt::format("… {} frames", row.skipped)
                                              : site_label(terminal, tree.sites[row.node->site]);
    const std::string name = fit(terminal, label, bar_columns + percent_columns + row.indent);
    text += fmt::format("{:{}}{}{:{}}  {:5.1f}%  {:{}}{}\n", "", bar_indent(row),
                        paint(terminal, bar_ink(row, tree), bar_of(length)), "",
                        bar_columns - bar_indent(row) - length, share(row) * 100, "", row.indent,
                        paint(terminal, row.skipped > 0 ? ink::dim : "", name));
  }
  if (shown.least_percent > 1) {
    text += dotted_line(terminal, ink::dim,
                        {fmt::format("Frames under {}% are left out", shown.least_percent)});
  }
  return text;
}

}  // namespace wick::render
