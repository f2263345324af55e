#include "query/condenser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/spelling.hpp"
#include "formats/too_much_data.hpp"
#include "query/callers.hpp"

namespace wick::query {
namespace {

using pyroscope::CallTree;

constexpr size_t max_sites = 2'000'000;
constexpr size_t least_kept_nodes = 16'384;

int64_t sum_of(std::span<const int64_t> values) {
  return std::reduce(values.begin(), values.end());
}

// A frame for each name.
Names names_of(const CallTree& tree) {
  std::vector<bool> is_called(tree.names.size());
  for (const CallTree::Node& node : tree.nodes) {
    if (node.depth > 1) is_called[node.name] = true;
  }
  ProfileBuilder builder;
  for (size_t name = 0; name < tree.names.size(); ++name) {
    builder.frame(formats::infer_from_spelling({tree.names[name]}, !is_called[name]));
  }
  return Names::of(std::move(builder).finish());
}

// A stack for each node.
StackTable stacks_of(const CallTree& tree) {
  std::vector<StackTable::Stack> stacks = {{}};
  std::vector<FrameId> frames;
  for (const CallTree::Node& node : std::span(tree.nodes).subspan(1)) {
    stacks.push_back({node.depth - 1, node.depth});
    frames.push_back(node.name);
  }
  return {std::move(stacks), std::move(frames)};
}

FlameTree widest_of(const CallTree& tree, const Names& names, const std::vector<int64_t>& self,
                    size_t max_nodes) {
  // Backwards, a node comes after its callees.
  std::vector<int64_t> totals = self;
  std::vector<int64_t> of_callees(std::ranges::max(tree.nodes, {}, &CallTree::Node::depth).depth +
                                  2);
  for (size_t at = tree.nodes.size(); at-- > 0;) {
    const uint32_t depth = tree.nodes[at].depth;
    totals[at] += std::exchange(of_callees[depth + 1], 0);
    of_callees[depth] += totals[at];
  }
  const std::vector<bool> is_kept = choose_widest(totals, max_nodes);
  FlameTree widest;
  for (FrameId frame = 0; frame < names.frames.size(); ++frame) {
    widest.sites.push_back(Site::of(names.text(frame), Detail::Functions));
  }
  for (size_t at = 0; at < tree.nodes.size(); ++at) {
    if (at == 0 || is_kept[at]) {
      widest.nodes.push_back({tree.nodes[at].depth, tree.nodes[at].name, self[at], totals[at]});
    } else if (totals[at] > 0) {
      widest.pruned = true;
    }
  }
  return widest;
}

}  // namespace

// More than the view shows: two sides of a comparison differ in which nodes are widest.
size_t Condenser::kept_nodes() const {
  return 2 * std::clamp(view_.options.max_nodes, least_kept_nodes, most_nodes);
}

Result<> Condenser::count(int64_t total, int64_t kept) {
  if (__builtin_add_overflow(total_, total, &total_) || numbers_.size() > max_sites) {
    return formats::too_much_data();
  }
  kept_ += kept;
  return {};
}

Condenser::Filtered Condenser::filter(const WeightedStacks& stacks) {
  Filtered kept{{stacks.names, numbers_}, {stacks.values.begin(), stacks.values.end()}};
  for (int64_t& value : kept.values) value = std::max<int64_t>(value, 0);
  if (view_.filter.keeps_all()) return kept;
  const auto sites = kept.sites.all(view_.filter.reads_files() ? Detail::Lines : Detail::Functions);
  marks_.resize(numbers_.size());
  std::vector<uint8_t> by_frame;
  for (const SiteId site : sites) {
    if (!marks_[site]) marks_[site] = view_.filter.marks(numbers_.text(site));
    by_frame.push_back(*marks_[site]);
  }
  std::vector<uint8_t> by_depth(stacks.table.max_depth() + 1);
  for (StackId id = 0; id < stacks.table.size(); ++id) {
    uint8_t* marks = &by_depth[stacks.table.stacks()[id].shared];
    for (const FrameId frame : stacks.table.own_frames(id)) {
      marks[1] = marks[0] | by_frame[frame];
      ++marks;
    }
    if (!view_.filter.keeps(*marks)) kept.values[id] = 0;
  }
  return kept;
}

Result<Condenser::Filtered> Condenser::tabulate(const WeightedStacks& stacks) {
  Filtered kept = filter(stacks);
  TRY(count(view_.filter.keeps_all() ? sum_of(kept.values) : sum_of(stacks.values),
            sum_of(kept.values)));
  rows_.add({stacks.table, kept.sites, view_.options.detail, kept.values});
  return kept;
}

Result<> Condenser::add(Profile profile) {
  const int64_t total = profile.total();
  view_.filter.apply(profile);
  TRY(count(total, profile.total()));
  const Tables tables = make_tables(profile, view_.options);
  rows_.add(tables.rows);
  lines_.add(tables.lines);
  callers_.add(tables.callers);
  graph_.add(flame_tree(profile, view_.options.detail, 4 * kept_nodes()));
  return {};
}

Result<> Condenser::add(const CallTree& tree) {
  const Names names = names_of(tree);
  std::vector<int64_t> self(tree.nodes.size());
  std::ranges::transform(tree.nodes, self.begin(), &CallTree::Node::self);
  const Filtered kept = TRY(tabulate({names, stacks_of(tree), self}));
  // A node that is wide in the sum is then hardly ever left out of a part.
  graph_.add(widest_of(tree, names, kept.values, 4 * kept_nodes()));
  return {};
}

Result<> Condenser::preview(const WeightedStacks& stacks) {
  Filtered kept = filter(stacks);
  if (__builtin_add_overflow(previewed_, sum_of(kept.values), &previewed_) ||
      numbers_.size() > max_sites) {
    return formats::too_much_data();
  }
  sketch_.add({stacks.table, kept.sites, view_.options.detail, kept.values});
  return {};
}

Result<> Condenser::add(const WeightedStacks& stacks, const TypeName& type) {
  auto [sites, values] = TRY(tabulate(stacks));
  if (view_.options.locations) lines_.add({stacks.table, sites, Detail::Lines, values});
  if (!counter_) counter_.emplace(std::move(sketch_).finish());
  counter_->add({stacks.table, sites, view_.options.detail, values});
  if (has_callers(type)) {
    const StackTable callers = callers_of(stacks.names, stacks.table);
    callers_.add({callers, sites, view_.options.detail, values});
  }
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
  lines_.add(lines);
}

Selected Condenser::finish() && {
  if (counter_) graph_.add(counter_->finish(numbers_));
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
