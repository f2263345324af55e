// What changed between two profiles, in the fewest functions that explain it. Any thread.
#pragma once

#include "query/analysis.hpp"
#include "query/verdict/culprits.hpp"

namespace wick::query {

inline constexpr double default_limit = 5;

enum class Outcome { Unchanged, Regressed, Improved, Undecided };
enum class Trend { Grew, New, Shrank, Gone };

struct Finding {
  Site site;  // with the line where it spends the change
  Trend trend = Trend::Grew;
  std::string was;     // its name in the base, if that is another
  std::string callee;  // where much of the change went, if one has it
  // Its totals.
  int64_t base = 0;
  int64_t next = 0;
  // As a Yardstick has them. Below zero for what shrank.
  double points = 0;
  double noise = 0;
  bool grew_evenly = false;
  bool may_be_traffic = false;

  bool is_growth() const { return trend == Trend::Grew || trend == Trend::New; }
};

// One way to read the two sides.
struct Explanation {
  std::optional<double> work;     // of the new side, that of the base being 1
  std::vector<Finding> findings;  // the most important first
  std::vector<Finding> unproven;  // over the limit, but within noise
};

struct Verdict {
  Outcome outcome = Outcome::Unchanged;
  double limit = default_limit;
  Explanation best;
  std::optional<Explanation> rival;  // fits as well, and has the opposite outcome
  // The new side's load over the base's, if that has clearly changed and no function explains it.
  std::optional<double> even_change;
  std::vector<std::string> moved;  // as in Alignment
  std::string warm_up;             // a function that grew only while the new version started

  void visit_findings(const auto& visit) {
    for (Finding& finding : best.findings) visit(finding);
    for (Finding& finding : best.unproven) visit(finding);
    if (!rival) return;
    for (Finding& finding : rival->findings) visit(finding);
  }

  bool is_over_limit(const Finding& finding) const {
    return std::abs(finding.points) > limit + 1e-9;
  }
  bool is_decisive(const Finding& finding) const {
    return is_over_limit(finding) && !finding.may_be_traffic;
  }
};

struct JudgedSide {
  SampledSide sampled;
  double unit_load = 0;  // the load that a value of 1 is, or 0
};

struct VerdictOptions {
  double limit = default_limit;
  bool is_by_amount = false;  // work plays no part, as in a leak
  bool are_files = false;     // which may each be of one fixed job
};

Verdict judge(const JudgedSide& base, const JudgedSide& next, const Alignment& alignment,
              const VerdictOptions& options);

}  // namespace wick::query
