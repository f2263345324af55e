// Finds the stretches of a thread's time that stand out. Any thread. Each profile has its timings,
// and each list has 10 at most.
#pragma once

#include "query/moments.hpp"

namespace wick::query {

// A function in so many samples in a row that its share of the time would not explain them.
std::vector<Episode> find_bursts(const Profile& profile, const ReportOptions& options);

// But for those of threads that wait for work.
std::vector<Episode> find_longest_waits(const Profile& profile, const ReportOptions& options);

}  // namespace wick::query
