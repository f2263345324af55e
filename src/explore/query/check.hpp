// Whether a comparison passes a gate. Any thread.
#pragma once

#include "query/diff.hpp"

namespace wick::query {

struct CheckLimits {
  double max_increase = default_limit;
  int64_t min_samples = 100;
  bool needs_counts = false;  // min_samples was asked for, so it may not be passed over
};

struct Regression {
  Change change;
  bool in_callees = false;  // its total grew by too much, though its self did not

  const Shift& shift() const { return in_callees ? change.total : change.self; }
};

struct Check {
  CheckLimits limits;
  std::vector<Regression> regressions;
  std::vector<Regression> unproven;  // over the limit, but noise or traffic may explain it
};

// By the verdict, which has this limit, unless the comparison is plain. Too few samples on a side
// are a NoData error.
[[nodiscard]] Result<Check> check(const Diff& diff, const CheckLimits& limits);

}  // namespace wick::query
