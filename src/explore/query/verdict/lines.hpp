// The line on which a function spends a change. Any thread.
#pragma once

#include <map>
#include <optional>

#include "query/verdict/evidence.hpp"

namespace wick::query {

struct Spending {
  struct Line {
    double there = 0;  // samples in the callee, or with none in the function and its libraries
    double all = 0;
    uint32_t number = 0;
  };

  int64_t total = 0;
  std::map<int64_t, Line> lines;  // by distance from the function's start, which may have moved
};

Spending spending_of(const SampledSide& side, SharedId function, std::optional<SharedId> callee);

// 0 if there are no lines.
uint32_t busiest_line(const Spending& spending);

// The line with most beyond `ratio` times what it had. If lines were put in or taken out, they
// cannot be matched, and it is the busiest.
uint32_t grown_line(const Spending& base, const Spending& next, double ratio);

}  // namespace wick::query
