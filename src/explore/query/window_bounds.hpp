// Fits a range to the windows that it reads, so that it holds the same ones whenever it is asked
// for again. Any thread. Each selector has been admitted, and is not of a file.
#pragma once

#include "query/source.hpp"

namespace wick::query {

// The start of the oldest window that has yet to be stored, to the second. `now` if there is none.
[[nodiscard]] Result<WallTime> stored_until(const ProfileSource& source, const Selector& selector,
                                            WallTime now);

// A short range, widened to the whole of each window that was open at `moment` or that it reads.
[[nodiscard]] Result<TimeRange> range_covering(const ProfileSource& source,
                                               const Selector& selector, WallTime moment);

}  // namespace wick::query
