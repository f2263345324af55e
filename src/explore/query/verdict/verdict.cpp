#include "query/verdict/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "query/verdict/lines.hpp"

namespace wick::query {
namespace {

constexpr double dominant_share = 0.7;
constexpr double least_even_change = 1.2;
constexpr double clear_even_misfit = 9;

Outcome outcome_of(const Explanation& explanation, const Verdict& verdict) {
  if (explanation.findings.empty() || !verdict.is_over_limit(explanation.findings.front()))
    return Outcome::Unchanged;
  if (explanation.findings.front().may_be_traffic) return Outcome::Undecided;
  return explanation.findings.front().is_growth() ? Outcome::Regressed : Outcome::Improved;
}

class Judge {
 public:
  Judge(const JudgedSide& base, const JudgedSide& next, const Alignment& alignment,
        const VerdictOptions& options)
      : base_(base.sampled),
        next_(next.sampled),
        alignment_(alignment),
        options_(options),
        evidence_(gather_evidence(base_, next_, alignment.functions.size(), options.is_by_amount)),
        reversed_(reversed(evidence_)) {
    if (base.unit_load > 0 && next.unit_load > 0)
      equal_load_ = base.unit_load / next.unit_load * base_.weight / next_.weight;
  }

  Verdict judge() const {
    Verdict verdict{.limit = options_.limit, .moved = alignment_.moved};
    if (evidence_.total.base == 0 || evidence_.total.next == 0) {
      if (evidence_.total.sum() > 0) verdict.outcome = Outcome::Undecided;
      return verdict;
    }
    const std::vector<Work> likely = likely_work();
    verdict.best = explain(likely.front());
    verdict.outcome = outcome_of(verdict.best, verdict);
    for (const Work& work : std::span(likely).subspan(1)) {
      if (verdict.outcome == Outcome::Unchanged || verdict.outcome == Outcome::Undecided) break;
      Explanation other = explain(work);
      const Outcome outcome = outcome_of(other, verdict);
      // Against any other reading, one that needs no change of code holds.
      if (outcome == Outcome::Unchanged || outcome == Outcome::Undecided) {
        verdict.best = std::move(other);
        verdict.outcome = outcome;
      } else if (outcome != verdict.outcome) {
        verdict.rival = std::move(other);
        verdict.outcome = Outcome::Undecided;
      }
    }
    if (verdict.outcome == Outcome::Unchanged) note_even_change(verdict);
    return verdict;
  }

 private:
  std::vector<Work> likely_work() const {
    if (options_.is_by_amount) return {{equal_load_.value_or(1), 0}};
    std::vector<double> usual;
    if (equal_load_) usual.push_back(*equal_load_);
    if (options_.are_files) usual.push_back(base_.weight / next_.weight);
    return estimate_work(evidence_, usual);
  }

  Explanation explain(const Work& work) const {
    const bool is_by_amount = options_.is_by_amount;
    Explanation explanation;
    if (equal_load_ && !is_by_amount) explanation.work = work.ratio / *equal_load_;
    for (const Culprit& culprit : find_culprits(evidence_, {work, options_.limit, is_by_amount})) {
      (culprit.is_clear ? explanation.findings : explanation.unproven)
          .push_back(describe(culprit, true, work.ratio));
    }
    // By amount, points are of the base's load whichever way they go.
    const double scale =
        is_by_amount ? evidence_.total.next / (work.ratio * evidence_.total.base) : 1;
    const Yardstick backwards{{1 / work.ratio, work.drift}, options_.limit / scale, is_by_amount};
    for (Culprit culprit : find_culprits(reversed_, backwards)) {
      culprit.points *= -scale;
      culprit.noise *= scale;
      if (culprit.is_clear) explanation.findings.push_back(describe(culprit, false, work.ratio));
    }
    const Verdict limits{.limit = options_.limit};
    std::ranges::stable_sort(explanation.findings, std::greater(), [&](const Finding& finding) {
      return std::pair(limits.is_decisive(finding), limits.is_over_limit(finding));
    });
    return explanation;
  }

  Finding describe(const Culprit& culprit, bool grew, double ratio) const {
    const auto& [function, name, was] = alignment_.functions[culprit.function];
    const Spending base = spending_of(base_, culprit.function, culprit.callee);
    const Spending next = spending_of(next_, culprit.function, culprit.callee);
    const uint32_t line =
        grew ? grown_line(base, next, ratio) : busiest_line(next.total > 0 ? next : base);
    const Trend growth = culprit.is_new ? Trend::New : Trend::Grew;
    const Trend decline = culprit.is_new ? Trend::Gone : Trend::Shrank;
    return {{name, function.file, line, function.kind, function.is_unnamed, function.origin},
            grew ? growth : decline,
            was,
            culprit.callee ? alignment_.functions[*culprit.callee].name : "",
            base.total,
            next.total,
            culprit.points,
            culprit.noise,
            culprit.grew_evenly,
            culprit.may_be_traffic};
  }

  void note_even_change(Verdict& verdict) const {
    if (!equal_load_ || options_.is_by_amount) return;
    const Counts& total = evidence_.total;
    const double change = total.next / total.base / *equal_load_;
    if (std::max(change, 1 / change) < least_even_change ||
        misfit(total, *equal_load_, 0) < clear_even_misfit)
      return;
    verdict.even_change = change;
    std::map<SharedId, Counts> charged;
    for (const Trace& trace : evidence_.traces) {
      if (trace.is_own && !trace.chain.empty()) charged[trace.chain.back()] += trace.counts;
    }
    for (const auto& [function, counts] : charged) {
      if (counts.base < dominant_share * total.base || counts.next < dominant_share * total.next)
        continue;
      verdict.outcome = Outcome::Undecided;
      std::vector<Finding>& findings = verdict.best.findings;
      findings.insert(findings.begin(),
                      describe({.function = function, .may_be_traffic = true}, change > 1, 0));
    }
  }

  const SampledSide& base_;
  const SampledSide& next_;
  const Alignment& alignment_;
  const VerdictOptions& options_;
  Evidence evidence_;
  Evidence reversed_;
  std::optional<double> equal_load_;  // the ratio of samples at which both sides have one load
};

}  // namespace

Verdict judge(const JudgedSide& base, const JudgedSide& next, const Alignment& alignment,
              const VerdictOptions& options) {
  return Judge(base, next, alignment, options).judge();
}

}  // namespace wick::query
