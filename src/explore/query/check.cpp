#include "query/check.hpp"

#include <algorithm>

#include "query/scale.hpp"

namespace wick::query {
namespace {

Result<> require_samples(const Diff& diff, const CheckLimits& limits) {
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
  return {};
}

Check check_plainly(const Diff& diff, const CheckLimits& limits) {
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

Regression as_regression(const Finding& finding, const Diff& diff) {
  const Site function{finding.site.name};
  const auto row = std::ranges::find(diff.changes, function, &Change::site);
  const Scale scale(diff, diff.changes.size());
  const Change change = row != diff.changes.end() ? *row
                                                  : Change{finding.site, scale.shift(0, 0),
                                                           scale.shift(finding.base, finding.next)};
  return {change, change.self.points < change.total.points / 2};
}

}  // namespace

Result<Check> check(const Diff& diff, const CheckLimits& limits) {
  TRY(require_samples(diff, limits));
  if (diff.is_plain) return check_plainly(diff, limits);
  Check result{limits};
  for (const Finding& finding : diff.verdict.best.findings) {
    if (!finding.is_growth() || !diff.verdict.is_over_limit(finding)) continue;
    (finding.may_be_traffic ? result.unproven : result.regressions)
        .push_back(as_regression(finding, diff));
  }
  for (const Finding& finding : diff.verdict.best.unproven)
    result.unproven.push_back(as_regression(finding, diff));
  return result;
}

}  // namespace wick::query
