#include "query/diff.hpp"

#include <algorithm>
#include <unordered_map>

#include "profile/builder.hpp"
#include "profile/levels.hpp"
#include "query/rounding.hpp"

namespace wick::query {
namespace {

// The chance that noise alone makes any function of a comparison stand out.
constexpr double false_alarm_rate = 0.01;

// Turns two values into a Shift.
class Scale {
 public:
  // The more functions are compared, the further one strays by luck.
  Scale(const Diff& diff, size_t functions)
      : diff_(diff),
        sigmas_(std::sqrt(
            2 * std::log(static_cast<double>(std::max<size_t>(functions, 1)) / false_alarm_rate))),
        base_whole_(static_cast<double>(diff.base.metadata.total)),
        next_whole_(static_cast<double>(diff.next.metadata.total)) {
    if (diff.by == Measure::Amount) {
      // What the base would have used in the instance time of the new side.
      next_whole_ = base_whole_ * diff.base.unit_load / diff.next.unit_load;
    }
  }

  Shift shift(int64_t base, int64_t next) const {
    const double before = static_cast<double>(base) / base_whole_;
    const double after = static_cast<double>(next) / next_whole_;
    Shift result{base, next, 100 * (after - before)};
    const int64_t base_period = diff_.base.metadata.sample_weight;
    const int64_t next_period = diff_.next.metadata.sample_weight;
    if (base_period == 0 || next_period == 0) return result;
    const double base_count = base_whole_ / static_cast<double>(base_period);
    const double next_count = next_whole_ / static_cast<double>(next_period);
    const double pooled = (before * base_count + after * next_count) / (base_count + next_count);
    // A share is binomial, and cores are Poisson.
    const double spread = diff_.by == Measure::Share ? pooled * (1 - pooled) : pooled;
    const double deviation = std::sqrt(std::max(spread, 0.0) * (1 / base_count + 1 / next_count));
    // One sample either way is always noise, which matters where there are few.
    result.noise = 100 * (sigmas_ * deviation + 0.5 / base_count + 0.5 / next_count);
    return result;
  }

 private:
  const Diff& diff_;
  double sigmas_;
  double base_whole_;
  double next_whole_;
};

std::vector<Change> list_changes(std::vector<TopRow> base, std::vector<TopRow> next,
                                 const Diff& diff) {
  std::map<Site, std::pair<TopRow, TopRow>> rows;
  for (TopRow& row : base) rows[std::move(row.site)].first = {{}, row.self, row.total};
  for (TopRow& row : next) rows[std::move(row.site)].second = {{}, row.self, row.total};
  const Scale scale(diff, rows.size());
  std::vector<Change> changes;
  changes.reserve(rows.size());
  for (const auto& [site, row] : rows) {
    changes.push_back({site, scale.shift(row.first.self, row.second.self),
                       scale.shift(row.first.total, row.second.total)});
  }
  // Rounded, so that of two equal changes the growth comes first.
  std::ranges::sort(changes, {}, [](const Change& change) {
    return std::make_tuple(-std::round(std::abs(change.self.points) * 1e6), change.self.points <= 0,
                           -std::abs(change.total.points), std::cref(change.site.name),
                           std::cref(change.site.file), change.site.line);
  });
  return changes;
}

// The stacks of both sides, weighted so that each side counts the same.
Profile blend(const Sides& sides, Detail detail) {
  ProfileBuilder builder;
  for (const Selected* side : {&sides.base.selected, &sides.next.selected}) {
    const std::vector<Sample> weighted = converted_samples(side->profile, [&](int64_t value) {
      return 1 + std::llround(1e12 * percent(value, side->metadata.total));
    });
    if (side == &sides.next.selected || detail == Detail::Lines) {
      builder.add(side->profile, weighted);
      continue;
    }
    // Lines move between versions, so a node's place must come from one side.
    Profile unplaced = side->profile;
    for (Frame& frame : unplaced.frames)
      frame = {.name = frame.name, .kind = frame.kind, .is_unnamed = frame.is_unnamed};
    builder.add(unplaced, weighted);
  }
  return std::move(builder).finish();
}

// Follows each stack down a tree that already has its shape.
class TreeFiller {
 public:
  TreeFiller(const FlameTree& tree, Detail detail) : tree_(tree), detail_(detail) {
    for (uint32_t site = 1; site < tree.sites.size(); ++site) site_ids_[tree.sites[site]] = site;
    std::vector<uint32_t> path;
    for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
      path.resize(tree.nodes[node].depth);
      if (!path.empty()) children_[edge(path.back(), tree.nodes[node].site)] = node;
      path.push_back(node);
    }
  }

  std::vector<FlameNode> fill(const Profile& profile) const {
    std::vector<uint32_t> sites;  // by frame; the root's where the tree lacks it
    for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
      const auto found = site_ids_.find(Site::of(profile.text(frame), detail_));
      sites.push_back(found == site_ids_.end() ? 0 : found->second);
    }
    std::vector<FlameNode> nodes = tree_.nodes;
    for (FlameNode& node : nodes) node.self = node.total = 0;
    for (const Sample& sample : profile.samples) {
      uint32_t node = 0;
      nodes[0].total += sample.value;
      for (const FrameId frame : profile.stack(sample)) {
        const auto child = children_.find(edge(node, sites[frame]));
        if (child == children_.end()) break;
        node = child->second;
        nodes[node].total += sample.value;
      }
      if (nodes[node].depth == sample.depth) nodes[node].self += sample.value;
    }
    return nodes;
  }

 private:
  static uint64_t edge(uint32_t parent, uint32_t site) { return uint64_t{parent} << 32 | site; }

  const FlameTree& tree_;
  Detail detail_;
  std::map<Site, uint32_t> site_ids_;
  std::unordered_map<uint64_t, uint32_t> children_;
};

void add_graph(Diff& diff, const Sides& sides, const ReportOptions& options) {
  const FlameTree tree =
      flame_tree(blend(sides, options.detail), options.detail, options.max_nodes);
  const TreeFiller filler(tree, options.detail);
  const auto base = filler.fill(sides.base.selected.profile);
  const auto next = filler.fill(sides.next.selected.profile);
  const Scale scale(diff, diff.changes.size());
  for (size_t node = 0; node < base.size(); ++node) {
    diff.nodes.push_back({base[node], next[node], scale.shift(base[node].total, next[node].total)});
  }
  diff.places = tree.places;
  diff.sites = tree.sites;
  diff.pruned = tree.pruned;
}

DiffSide diff_side(const Side& side) {
  const Metadata& metadata = side.selected.metadata;
  return {side.title, metadata, side.presence, std::nullopt,
          metadata.load(1, side.presence.time).value_or(0) / metadata.instances};
}

// A leak can grow every stack alike, which shares would hide.
Result<Measure> settle_measure(const Diff& diff, Measure asked) {
  const ValueType& measured = diff.next.metadata.measured;
  const bool comparable = diff.base.load(0) && diff.next.load(0);
  if (asked == Measure::Usual) {
    const bool finds_leaks = measured.type.is_level() || measured.type == ProfileType::MemoryGrowth;
    return finds_leaks && comparable ? Measure::Amount : Measure::Share;
  }
  if (asked == Measure::Share) return asked;
  if (asked == Measure::Cores && measured.type != ProfileType::Cpu &&
      (measured.unit != "nanoseconds" || diff.load_unit != "threads")) {
    return fail(ErrorKind::Invalid, "--by cores is for time on a CPU; for {}, give --by amount",
                measured.type.text());
  }
  if (comparable) return Measure::Amount;
  return fail(ErrorKind::Invalid,
              "--by {} needs time and a duration on both sides; folded files have neither",
              asked == Measure::Cores ? "cores" : "amount");
}

}  // namespace

std::optional<double> DiffSide::load(int64_t value) const {
  if (unit_load == 0) return std::nullopt;
  return static_cast<double>(value) * unit_load;
}

std::optional<double> DiffSide::cores(int64_t value) const {
  return metadata.measured.type == ProfileType::Cpu ? load(value) : std::nullopt;
}

Result<Diff> compare(const Sides& sides, Measure by, const ReportOptions& options) {
  Diff diff{diff_side(sides.base), diff_side(sides.next), by, sides.deploy};
  const TypeName& base_type = diff.base.metadata.measured.type;
  const TypeName& next_type = diff.next.metadata.measured.type;
  if (base_type != next_type) {
    return fail(ErrorKind::Invalid, "cannot compare a {} profile with a {} profile; give --type",
                base_type.text(), next_type.text());
  }
  diff.load_unit = diff.next.metadata.load_unit();
  if (!diff.base.load(0) && !diff.next.load(0) && next_type != ProfileType::Cpu) {
    // Two files with no duration, such as Go's own, still have totals.
    diff.base.unit_load = diff.next.unit_load = 1;
    diff.load_unit = diff.next.metadata.measured.unit;
  }
  diff.by = TRY(settle_measure(diff, by));
  const auto tables_of = [&](const Selected& side) {
    return side.tables ? *side.tables : make_tables(side.profile, options);
  };
  Tables base = tables_of(sides.base.selected);
  Tables next = tables_of(sides.next.selected);
  diff.changes = list_changes(std::move(base.rows), std::move(next.rows), diff);
  diff.callers = list_changes(std::move(base.callers), std::move(next.callers), diff);
  if (options.max_nodes > 0) add_graph(diff, sides, options);
  if (options.locations) {
    diff.base.lines = hot_lines(std::move(base.lines));
    diff.next.lines = hot_lines(std::move(next.lines));
  }
  return diff;
}

Result<Check> check(const Diff& diff, const CheckLimits& limits) {
  for (const auto& [name, side] : {std::pair("base", &diff.base), {"new", &diff.next}}) {
    const auto samples = side->metadata.samples();
    if (!samples && limits.needs_counts && limits.min_samples > 0) {
      return fail(ErrorKind::Invalid,
                  "--min-samples cannot apply: {} profiles hold amounts, and not how many samples "
                  "made them",
                  side->metadata.measured.type.text());
    }
    // A snapshot of ten threads is all that there is to know of them.
    if (side->metadata.measured.type != ProfileType::Cpu && !limits.needs_counts) continue;
    if (!samples || *samples >= limits.min_samples) continue;
    return no_data("too_few_samples",
                   fmt::format("{}: {} samples are too few to judge, and --min-samples is {}; "
                               "profile for longer or at a higher rate",
                               name, *samples, limits.min_samples),
                   {{"side", name}, {"samples", *samples}, {"min_samples", limits.min_samples}});
  }
  Check result{limits};
  const auto over = [&](const Shift& shift) { return shift.points > limits.max_increase + 1e-9; };
  for (const Change& change : diff.changes) {
    // A caller that is new, or renamed, takes over a total without anything getting slower.
    const bool total_over = over(change.total) && change.total.base > 0;
    if (over(change.self) && !change.self.within_noise()) {
      result.regressions.push_back({change, false});
    } else if (total_over && !change.total.within_noise()) {
      result.regressions.push_back({change, true});
    } else if (over(change.self) || total_over) {
      result.unproven.push_back({change, !over(change.self)});
    }
  }
  return result;
}

}  // namespace wick::query
