// Stretches of time, each with a level. Any thread.
#pragma once

#include <span>
#include <vector>

#include "query/source.hpp"

namespace wick::query {

struct Stretch {
  WallTime from;
  WallTime to;
  double level = 1;
};

// The time that any of them covers, in order, at level 1.
std::vector<Stretch> union_of(std::vector<Stretch> stretches);

// The time that both cover, where each is in order and does not overlap itself.
std::vector<Stretch> intersection(std::span<const Stretch> a, std::span<const Stretch> b);

// In nanoseconds.
double length_of(std::span<const Stretch> stretches);
// Of stretches that do not overlap.
Duration duration_of(std::span<const Stretch> stretches);

// Adds level times nanoseconds to each step of the range that a stretch overlaps.
void spread(std::span<const Stretch> stretches, const TimeRange& range, Duration step,
            std::map<int64_t, double>& by_step);

}  // namespace wick::query
