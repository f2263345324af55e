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
  size_t skipped = 0;          // if not 0, the row stands for that many frames, from `node` down
  bool hides_callees = false;  // between it and the application's frames below
};

struct Outline {
  std::vector<GraphRow> rows;
  double least_percent = 0;

  size_t deepest() const { return std::ranges::max(rows, {}, &GraphRow::indent).indent; }
};

// Which frames may be folded away, from the fewest to the most.
enum class Folding {
  Chains,     // others' frames that only pass their time on
  ToOwn,      // also those that branch on the way to the application's, and their deeper callees
  OwnChains,  // also the application's that only pass their time to another of its own
};

class Outliner {
 public:
  Outliner(const query::FlameTree& tree, double least_percent)
      : tree_(tree),
        least_percent_(least_percent),
        least_(static_cast<double>(tree.nodes[0].total) * least_percent / 100) {
    for (const FlameNode& node : tree.nodes) {
      if (node.depth == 0 || static_cast<double>(node.total) >= least_) nodes_.push_back(&node);
    }
    // Backwards, a node comes after its callees.
    reaches_own_.resize(nodes_.size());
    std::vector<bool> by_depth(nodes_.size() + 1);
    for (size_t at = nodes_.size(); at-- > 0;) {
      const uint32_t depth = nodes_[at]->depth;
      reaches_own_[at] = by_depth[depth + 1];
      by_depth[depth + 1] = false;
      by_depth[depth] = by_depth[depth] || reaches_own_[at] || is_own(at);
    }
  }

  // Of each run of frames that may be folded, the last `context` are shown.
  Outline outline(Folding folding, size_t context) const {
    Outline result{.least_percent = least_percent_};
    struct Above {
      size_t indent = 0;
      size_t since_own = 0;  // rows
      size_t row = 0;
    };
    std::vector<Above> above(nodes_.size() + 1);  // by depth
    for (size_t at = 0; at < nodes_.size();) {
      const FlameNode* node = nodes_[at];
      const auto [indent, since_own, row] = above[node->depth];
      const size_t run = foldable_run(at, folding);
      const size_t skipped = run >= 2 && run - 2 >= context ? run - context : 0;
      const size_t covered = std::max<size_t>(skipped, 1);
      const bool is_other = node->depth >= 2 && !is_own(at) && folding != Folding::Chains;
      // Between two rows that stand for folded frames, a fork needs none of its own.
      const bool is_hidden = is_other && (reaches_own_[at] ? since_own > 0 : since_own > context);
      if (!is_hidden) result.rows.push_back({node, indent, skipped});
      if (is_hidden && reaches_own_[at]) result.rows[row].hides_callees = true;
      const bool restarts = node->depth < 2 || (skipped == 0 && is_own(at));
      above[node->depth + covered] = {indent + (is_hidden ? 0 : 1), restarts ? 0 : since_own + 1,
                                      is_hidden ? row : result.rows.size() - 1};
      at += covered;
    }
    return result;
  }

 private:
  bool is_own(size_t at) const {
    return tree_.sites[nodes_[at]->site].origin == query::Origin::Own;
  }

  bool passes_on(size_t at) const {
    return at + 1 < nodes_.size() && nodes_[at + 1]->depth == nodes_[at]->depth + 1 &&
           static_cast<double>(nodes_[at]->total - nodes_[at + 1]->total) < least_;
  }

  size_t foldable_run(size_t first, Folding folding) const {
    // The root and the process name always show.
    if (nodes_[first]->depth < 2) return 0;
    size_t at = first;
    while (passes_on(at) && (!is_own(at) || (folding == Folding::OwnChains && reaches_own_[at])))
      ++at;
    return at - first;
  }

  const query::FlameTree& tree_;
  double least_percent_;
  double least_;
  std::vector<const FlameNode*> nodes_;
  std::vector<bool> reaches_own_;  // by node: one of those below it is the application's
};

// Gives up other code's frames first, and the application's narrow ones last.
Outline fitting_outline(const query::FlameTree& tree, size_t max_indent) {
  const auto fits = [&](const Outline& tried) {
    return tried.rows.size() <= max_graph_rows && tried.deepest() <= max_indent;
  };
  if (Outline whole = Outliner(tree, 1).outline(Folding::Chains, max_graph_rows); fits(whole))
    return whole;
  const bool has_own = std::ranges::count(tree.sites, query::Origin::Own, &query::Site::origin) > 0;
  for (const double least_percent : {1, 2, 3, 5, 7, 10, 15, 20, 30, 50}) {
    const Outliner outliner(tree, least_percent);
    for (const Folding folding : {Folding::Chains, Folding::ToOwn, Folding::OwnChains}) {
      if (folding != Folding::Chains && !has_own) break;
      for (const size_t context : {3, 1, 0}) {
        if (Outline tried = outliner.outline(folding, context); fits(tried)) return tried;
      }
    }
  }
  return Outliner(tree, 100).outline(Folding::OwnChains, 0);
}

std::string bar_of(size_t length) {
  std::string bar;
  while (length-- > 0) bar += "▇";
  return bar;
}

std::string label_of(const GraphRow& row, const query::FlameTree& tree, const Terminal& terminal) {
  if (row.skipped > 0)
    return fmt::format("… {}{} frames", row.skipped, row.hides_callees ? "+" : "");
  return site_label(terminal, tree.sites[row.node->site]) + (row.hides_callees ? " …" : "");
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
    const std::string label = label_of(row, tree, terminal);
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
