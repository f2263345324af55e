#include "query/condenser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/too_much_data.hpp"

namespace wick::query {
namespace {

constexpr size_t max_sites = 2'000'000;
constexpr size_t least_kept_nodes = 16'384;

int64_t sum_of(std::span<const int64_t> values) {
  return std::reduce(values.begin(), values.end());
}

// A profile as the stacks that a condenser takes.
struct FlatStacks {
  explicit FlatStacks(const Profile& profile)
      : names(Names::view_of(profile)),
        table(stacks_of(profile)),
        values(profile.samples.size()),
        weighted{names, table, values, profile.labels} {
    std::ranges::transform(profile.samples, values.begin(), &Sample::value);
  }

  Names names;
  StackTable table;
  std::vector<int64_t> values;
  WeightedStacks weighted;
};

// Each function's own figures are known, so only their split between its lines is estimated.
std::vector<TopRow> scaled_lines(const Profile& some, const std::vector<TopRow>& exact) {
  std::map<std::string, std::pair<TopRow, TopRow>> functions;
  for (TopRow& row : top_table(some, Detail::Functions))
    functions[row.site.name].first = {{}, row.self, row.total};
  for (const TopRow& row : exact) functions[row.site.name].second = {{}, row.self, row.total};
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
  return lines;
}

}  // namespace

// Some stacks, filtered and with the view's frames, whose functions go by their aliases.
class Condenser::Part {
 public:
  Part(Condenser& owner, const WeightedStacks& stacks)
      : functions_(owner.index_.add(stacks.names, stacks.table, stacks.labels, stacks.needs_paths)),
        roles_(roles_of(owner.index_, functions_)),
        names_(stacks.names),
        numbers_(owner.numbers_),
        sites_(names_, with_markers(owner.index_), owner.numbers_),
        values_(stacks.values.begin(), stacks.values.end()),
        all_(stacks.table) {
    for (int64_t& value : values_) value = std::max<int64_t>(value, 0);
    if (!owner.view_.filter.keeps_all()) filter(owner);
    const Frames frames = owner.view_.options.frames;
    if (frames != Frames::All) cut_ = keep_frames(all_, roles_, frames);
  }

  int64_t total() const { return sum_of(values_); }
  const StackTable& shown() const { return cut_ ? *cut_ : all_; }
  StackTable callers() const { return callers_of(all_, roles_); }
  SiteStacks by(Detail detail, const StackTable& table) { return {table, sites_, detail, values_}; }
  void add_to(StackSample& sample) const { sample.add(names_, all_, values_, functions_, roles_); }

  Profile profile_of(const StackTable& table) {
    ProfileBuilder builder;
    std::vector<FrameId> copies(functions_.size(), no_site);
    std::vector<FrameId> stack;
    for (StackId id = 0; id < table.size(); ++id) {
      if (values_[id] == 0) continue;
      table.expand(id, stack);
      for (FrameId& frame : stack) {
        FrameId& copy = copies[frame];
        if (copy == no_site) copy = builder.frame(numbers_.text(sites_.of(frame, Detail::Lines)));
        frame = copy;
      }
      builder.add(stack, values_[id]);
    }
    return std::move(builder).finish();
  }

 private:
  std::span<const FunctionId> with_markers(FunctionIndex& index) {
    ProfileBuilder markers;
    for (const FrameText& marker : added_markers) markers.frame(marker);
    std::ranges::copy(index.add(Names::view_of(markers.profile()), {}, {}),
                      std::back_inserter(functions_));
    return functions_;
  }

  void filter(Condenser& owner) {
    const StackFilter& filter = owner.view_.filter;
    owner.marks_.resize(owner.index_.all().size());
    std::vector<uint8_t> by_depth(all_.max_depth() + 1);
    for (StackId id = 0; id < all_.size(); ++id) {
      uint8_t* marks = &by_depth[all_.stacks()[id].shared];
      for (const FrameId frame : all_.own_frames(id)) {
        std::optional<uint8_t>& known = owner.marks_[functions_[frame]];
        if (!known) known = filter.marks(names_.text(frame));
        marks[1] = marks[0] | *known;
        ++marks;
      }
      if (!filter.keeps(*marks)) values_[id] = 0;
    }
  }

  std::vector<FunctionId> functions_;  // these two by frame
  std::vector<Role> roles_;
  const Names& names_;
  const SiteNumbers& numbers_;
  FrameSites sites_;
  std::vector<int64_t> values_;  // zero where the filter drops the stack
  const StackTable& all_;
  std::optional<StackTable> cut_;
};

// More than the view shows: two sides of a comparison differ in which nodes are widest.
size_t Condenser::kept_nodes() const {
  return 2 * std::clamp(view_.options.max_nodes, least_kept_nodes, most_nodes);
}

Result<> Condenser::tabulate(const WeightedStacks& stacks, Part& part, bool has_lines) {
  const int64_t kept = part.total();
  if (__builtin_add_overflow(total_, view_.filter.keeps_all() ? kept : sum_of(stacks.values),
                             &total_) ||
      numbers_.size() > max_sites) {
    return formats::too_much_data();
  }
  kept_ += kept;
  const ReportOptions& options = view_.options;
  rows_.add(part.by(options.detail, part.shown()));
  if (options.locations && has_lines) lines_.add(part.by(Detail::Lines, part.shown()));
  const StackTable callers = part.callers();
  callers_.add_leaves(part.by(options.detail, callers));
  if (has_lines) caller_lines_.add_leaves(part.by(Detail::Lines, callers));
  if (options.compares) part.add_to(sample_);
  return {};
}

Result<> Condenser::add(const Profile& profile) {
  const FlatStacks stacks(profile);
  Part part(*this, stacks.weighted);
  TRY(tabulate(stacks.weighted, part, true));
  graph_.add(flame_tree(part.profile_of(part.shown()), view_.options.detail, 4 * kept_nodes()));
  return {};
}

Result<> Condenser::add(const pyroscope::CallTree& tree, const TreeFrames& frames,
                        const Labels& labels) {
  const Names names = frames.names_of(tree);
  const StackTable table = stacks_of(tree);
  std::vector<int64_t> self(tree.nodes.size());
  std::ranges::transform(tree.nodes, self.begin(), &pyroscope::CallTree::Node::self);
  const WeightedStacks stacks{names, table, self, labels, frames.needs_paths()};
  Part part(*this, stacks);
  TRY(tabulate(stacks, part, false));
  // A node that is wide in the sum is then hardly ever left out of a part.
  graph_.add(widest_calls(part.by(Detail::Functions, part.shown()), numbers_, 4 * kept_nodes()));
  return {};
}

Result<> Condenser::preview(const WeightedStacks& stacks) {
  Part part(*this, stacks);
  if (__builtin_add_overflow(previewed_, part.total(), &previewed_) || numbers_.size() > max_sites)
    return formats::too_much_data();
  sketch_.add(part.by(view_.options.detail, part.shown()));
  return {};
}

Result<> Condenser::add(const WeightedStacks& stacks) {
  Part part(*this, stacks);
  TRY(tabulate(stacks, part, true));
  if (!counter_) counter_.emplace(std::move(sketch_).finish());
  counter_->add(part.by(view_.options.detail, part.shown()));
  return {};
}

void Condenser::estimate_lines(const Profile& some) {
  const FlatStacks stacks(some);
  Part part(*this, stacks.weighted);
  caller_lines_.add(scaled_lines(part.profile_of(part.callers()), callers_.rows()));
  if (!view_.options.locations) return;
  const Profile shown = part.profile_of(part.shown());
  graph_.add_places(flame_tree(shown, Detail::Functions, 4 * kept_nodes()));
  lines_.add(scaled_lines(shown, rows_.rows()));
}

Selected Condenser::finish() && {
  if (counter_) graph_.add(counter_->finish(numbers_));
  Selected selected{
      .metadata = {.unfiltered_total = total_},
      .digest = Digest{{rows_.rows(), lines_.rows(), callers_.rows(), caller_lines_.rows()},
                       std::move(index_),
                       std::move(sample_)}};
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
