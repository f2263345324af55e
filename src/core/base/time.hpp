// The clocks and units that every layer shares.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace wick {

using Duration = std::chrono::nanoseconds;
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline WallTime wall_now() {
  return std::chrono::system_clock::now();
}

inline SteadyTime steady_now() {
  return std::chrono::steady_clock::now();
}

// Unlike the clock on the wall, it does not count waiting for a busy machine.
Duration thread_cpu_time();

// "15s", "1h30m", "1.5h", "250ms", "7d", "2w". At most 100 years.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);

// The shortest form that parse_duration reads back, to the millisecond: "168h", "1m30s".
std::string format_duration(Duration duration);

// RFC 3339 in UTC, to the second: "2026-05-02T15:00:00Z".
std::string format_utc(WallTime time);
std::string format_utc_ms(WallTime time);

}  // namespace wick
