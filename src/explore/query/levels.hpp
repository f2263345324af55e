// Types such as inuse are snapshots. Over a range they are averaged, by the length of their windows
// and over the time that has any; over instances they add up. Any thread. Not for a file, which is
// one snapshot already.
#pragma once

#include "query/tracks.hpp"

namespace wick::query {

bool reads_levels(const ProfileSource& source, const Selector& selector);

// An average is rarely a whole number of threads, so counts are kept in thousandths.
int64_t scale_of(const ValueType& level);

// As the source's select.
[[nodiscard]] Result<Selected> select_level(const ProfileSource& source, const Selector& selector);

// Each of these gives values in the type's scale.

// Each group's part of the average of all, so they add up to it.
std::map<Labels, int64_t> level_parts(const Tracks& tracks,
                                      const std::vector<std::string>& group_by);

// Each group's average while it was there, as if it had been selected alone.
std::map<Labels, int64_t> own_levels(const Tracks& tracks,
                                     const std::vector<std::string>& group_by);

// The average within each step.
[[nodiscard]] Result<Sums> levels_by_step(const Tracks& tracks, const TimeRange& range,
                                          Duration step, const std::vector<std::string>& group_by);

}  // namespace wick::query
