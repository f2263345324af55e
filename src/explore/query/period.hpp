// What one sample of a profile weighs, also where the profile does not say. Any thread.
#pragma once

#include "query/source.hpp"

namespace wick::query {

struct Periods {
  int64_t shortest = 0;
  int64_t longest = 0;  // in doubt it is too long, which overstates noise
};

// For a profile in nanoseconds, with at least one sample.
Periods infer_periods(const Profile& profile);

// 0 for a period that no sampler can have had: Pyroscope claims a second.
int64_t stated_period(const ValueType& measured);

// For Metadata::sample_weight, of a profile with at least one sample. It also gives a CPU profile a
// period in which no stack counts as nothing.
int64_t settle_weight(Selected& selected);

}  // namespace wick::query
