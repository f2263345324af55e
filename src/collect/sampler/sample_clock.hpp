// The clock that samples are stamped by: the host's time since boot, suspends included. Any thread.
#pragma once

#include "base/time.hpp"

namespace wick::sampler {

struct SampleClock {
  using duration = Duration;

  static std::chrono::time_point<SampleClock> now();
};

using SampleTime = std::chrono::time_point<SampleClock>;

}  // namespace wick::sampler
