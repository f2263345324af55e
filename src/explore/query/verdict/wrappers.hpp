// Finds where a function of only one side merely passes work on to code that both have, as a new
// middleware or decorator does. What runs below such a call is not that function's. Any thread.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "query/verdict/alignment.hpp"

namespace wick::query {

struct Step {
  SharedId function = 0;
  bool is_own = false;
};

// From the outermost function.
struct CountedPath {
  std::vector<Step> steps;
  double samples = 0;
};

// Each is a wrapper, and the function that it calls to pass the work on.
using Handovers = std::set<std::pair<SharedId, SharedId>>;

// `sides` is the base and the new side.
Handovers find_handovers(const std::array<std::vector<CountedPath>, 2>& sides, size_t functions);

}  // namespace wick::query
