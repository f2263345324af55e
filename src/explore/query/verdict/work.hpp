// How much work each side did, as the code that did not change shows it. Any thread.
#pragma once

#include "query/verdict/evidence.hpp"

namespace wick::query {

// By how much code strays from run to run when nothing changed. A framework or a collector also
// does not keep in step with traffic.
inline constexpr double least_own_drift = 0.05;
inline constexpr double other_drift = 0.25;

struct Work {
  double ratio = 1;  // the new side's samples for each of the base's, in unchanged code
  double drift = least_own_drift;  // of own code against that, the ratio's own error included
  double unchanged = 0;            // the share of the samples that bear it out
};

// The ratios that need the fewest changes to explain both sides, the likeliest first. There are
// several where the data cannot choose. Each of `usual` would mean equal work, which counts for it.
std::vector<Work> estimate_work(const Evidence& evidence, std::span<const double> usual);

}  // namespace wick::query
