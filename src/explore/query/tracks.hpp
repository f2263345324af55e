// Rebuilds each series' level over time from a source's sums, which is all that Pyroscope offers.
// History goes the same way, so the two agree. Any thread. Within the limits of Sums.
#pragma once

#include <optional>

#include "query/stretches.hpp"

namespace wick::query {

// One label set's snapshots.
struct Track {
  std::vector<Stretch> stretches;  // when it was there, in order
  double mass = 0;                 // the total of its stacks, as the source adds them up
  double area = 0;                 // levels times their windows' weights
  double weight = 0;
  Reading reading = Reading::Weighted;  // of its stacks; Values for another profiler's
};

struct Tracks {
  std::map<Labels, Track> series;
  std::set<std::string> keys;  // of all their labels
  ValueType measured;
  std::vector<std::string> warnings;
};

// For a type that is a level. Never empty. Times are good to `step`, or better.
[[nodiscard]] Result<Tracks> read_tracks(const ProfileSource& source, const Selector& selector,
                                         std::optional<Duration> step = {});

}  // namespace wick::query
