// Recovers the sampling period of a profile that has lost it, as Pyroscope's have. Any thread.
#pragma once

#include "profile/profile.hpp"

namespace wick::query {

struct Periods {
  int64_t shortest = 0;
  int64_t longest = 0;  // in doubt it is too long, which overstates noise
};

// For a profile in nanoseconds, with at least one sample.
Periods infer_periods(const Profile& profile);

}  // namespace wick::query
