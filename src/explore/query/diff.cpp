#include "query/diff.hpp"

#include <algorithm>

#include "profile/levels.hpp"
#include "query/diff_graph.hpp"
#include "query/diff_groups.hpp"
#include "query/functions/subject.hpp"
#include "query/scale.hpp"

namespace wick::query {
namespace {

// Without a count, a profile is taken to have no noise to speak of.
constexpr double uncounted_samples = 1e7;

std::vector<Change> list_changes(std::vector<TopRow> base, std::vector<TopRow> next,
                                 const Diff& diff, Order order) {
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
  std::ranges::sort(changes, {}, [order](const Change& change) {
    const double first = (order == Order::Self ? change.self : change.total).points;
    const double second = (order == Order::Self ? change.total : change.self).points;
    return std::make_tuple(-std::round(std::abs(first) * 1e6), first <= 0, -std::abs(second),
                           std::cref(change.site));
  });
  return changes;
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

// One side on its way through a comparison.
struct Compared {
  Compared(const Selected& selected, const ReportOptions& options)
      : subject(selected.profile, options, selected.digest), sample(subject.sample()) {
    const Metadata& metadata = selected.metadata;
    weight = metadata.sample_weight > 0 ? static_cast<double>(metadata.sample_weight)
                                        : static_cast<double>(metadata.total) / uncounted_samples;
    weight += static_cast<double>(sample.stride());
  }

  UnalignedSide unaligned() const {
    return {subject.functions(), subject.same_functions(), sample, weight};
  }

  JudgedSide judged(std::span<const SharedId> shared, const DiffSide& side) const {
    return {{sample, subject.functions(), shared, weight}, side.unit_load};
  }

  void show(const Alignment& alignment, std::span<const SharedId> shared, Frames frames) {
    std::vector<std::string> names;
    names.reserve(shared.size());
    for (const SharedId id : shared) names.push_back(alignment.functions[id].name);
    subject.rename(std::move(names));
    shown = subject.with_frames(frames);
    tables = subject.tables(shown);
  }

  Subject subject;
  const StackSample& sample;
  double weight = 0;
  Profile shown;
  Tables tables;
};

// A verdict may rest on a sample of the stacks, but its figures are the table's.
void settle_figures(Diff& diff, const std::vector<TopRow>& caller_lines) {
  const auto settle = [&](Finding& finding) {
    const auto row = std::ranges::find(diff.changes, Site{finding.site.name}, &Change::site);
    if (row != diff.changes.end()) {
      finding.base = row->total.base;
      finding.next = row->total.next;
    }
    int64_t most = finding.site.line == 0 ? 0 : INT64_MAX;
    for (const TopRow& line : caller_lines) {
      if (line.site.name != finding.site.name || line.self <= most) continue;
      most = line.self;
      finding.site.line = line.site.line;
    }
  };
  diff.verdict.visit_findings(settle);
}

// A process that has just started loads code, fills caches and runs what its JIT has not compiled.
void discount_warm_up(Diff& diff, const Sides& sides, ReportOptions options) {
  Verdict& verdict = diff.verdict;
  if (!sides.without_warm_up || verdict.outcome == Outcome::Unchanged) return;
  options.max_nodes = 0;
  options.locations = false;
  const auto warm_sides = sides.without_warm_up();
  if (!warm_sides) return;
  auto warm = compare(*warm_sides, Measure::Usual, options, verdict.limit);
  if (!warm) return;
  const std::vector<Finding>& findings = verdict.best.findings;
  const Explanation& later = warm->verdict.best;
  const auto is_first = [&](const Finding& finding) {
    return !findings.empty() && finding.site.name == findings.front().site.name;
  };
  // Fewer samples may only have left it unproven.
  if (std::ranges::any_of(later.unproven, is_first)) return;
  const bool has_gone = !findings.empty() && std::ranges::none_of(later.findings, is_first);
  std::string passing = has_gone && findings.front().is_growth() ? findings.front().site.name : "";
  verdict = std::move(warm->verdict);
  verdict.warm_up = std::move(passing);
  verdict.visit_findings([&](Finding& finding) {
    finding.base = std::llround(percent(finding.base, warm->base.metadata.total) / 100 *
                                static_cast<double>(diff.base.metadata.total));
    finding.next = std::llround(percent(finding.next, warm->next.metadata.total) / 100 *
                                static_cast<double>(diff.next.metadata.total));
  });
}

void add_warnings(Diff& diff, const Compared& next, const Alignment& alignment) {
  diff.warnings = next.subject.warnings();
  for (const std::string& file : alignment.moved) {
    diff.warnings.push_back(fmt::format(
        "{} has no function names, and its code has moved, so it is lined up only as far as its "
        "calls allow; profile a build that has symbols",
        file));
  }
  std::ranges::copy(diff.warnings, std::back_inserter(diff.next.metadata.warnings));
}

}  // namespace

std::optional<double> DiffSide::load(int64_t value) const {
  if (unit_load == 0) return std::nullopt;
  return static_cast<double>(value) * unit_load;
}

std::optional<double> DiffSide::cores(int64_t value) const {
  return metadata.measured.type == ProfileType::Cpu ? load(value) : std::nullopt;
}

Result<Diff> compare(const Sides& sides, Measure by, const ReportOptions& options, double limit) {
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
  diff.is_plain = by != Measure::Usual;

  Compared base(sides.base.selected, options);
  Compared next(sides.next.selected, options);
  const Alignment alignment = align(base.unaligned(), next.unaligned());
  const auto& [base_ids, next_ids] = alignment.shared;
  const bool are_files = diff.base.metadata.source == "file" && diff.next.metadata.source == "file";
  diff.verdict =
      judge(base.judged(base_ids, diff.base), next.judged(next_ids, diff.next), alignment,
            {limit, TRY(settle_measure(diff, Measure::Usual)) == Measure::Amount, are_files});
  discount_warm_up(diff, sides, options);
  for (const auto& [function, name, was] : alignment.functions) {
    if (!was.empty()) diff.renamed.emplace_back(was, name);
  }
  add_warnings(diff, next, alignment);

  base.show(alignment, base_ids, options.frames);
  next.show(alignment, next_ids, options.frames);
  diff.base.has_interpreter = base.subject.functions().has_interpreter();
  diff.next.has_interpreter = next.subject.functions().has_interpreter();
  diff.frames = options.frames;
  diff.order = options.order;
  diff.changes =
      list_changes(std::move(base.tables.rows), std::move(next.tables.rows), diff, options.order);
  diff.callers = list_changes(std::move(base.tables.callers), std::move(next.tables.callers), diff,
                              Order::Self);
  settle_figures(diff, next.tables.caller_lines);
  add_endpoints(diff, sides);
  if (options.max_nodes > 0) add_graph(diff, base.shown, next.shown, options);
  for (Site& site : diff.sites) {
    base.subject.describe(site);
    next.subject.describe(site);
  }
  if (options.locations) {
    diff.base.lines = hot_lines(base.tables.lines);
    diff.next.lines = hot_lines(next.tables.lines);
  }
  return diff;
}

}  // namespace wick::query
