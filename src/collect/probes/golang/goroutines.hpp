// Counts a running process's goroutines by stack. Like Go's own profile, it leaves out those that
// only serve the runtime. The work is bounded by the limits that the caller gives.
#pragma once

#include "golang/reading.hpp"

namespace wick::golang {

struct GoroutineLimits {
  // Past this many goroutines, ended ones included, an even sample is read and scaled.
  size_t listed = 131072;
  // Past this many live ones, a stack stands for others that were created at the same place and
  // wait at the same place and depth.
  size_t walked = 4096;
};

// An error's message is a reason to show to the user.
[[nodiscard]] Result<Samples> read_goroutines(const ProcessView& target,
                                              GoroutineLimits limits = {});

}  // namespace wick::golang
