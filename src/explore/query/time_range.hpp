// The span of time that a query covers, and how people write it. Any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/time.hpp"

namespace wick::query {

struct TimeRange {
  WallTime from;
  WallTime to;

  Duration length() const { return to - from; }

  TimeRange earlier_by(Duration shift) const { return {from - shift, to - shift}; }

  // A window counts whole in the range where it starts, which is all that Pyroscope knows of it.
  // So adjacent ranges share none and miss none.
  bool holds_window_starting(WallTime start) const { return start >= from && start < to; }

  bool operator==(const TimeRange&) const = default;
};

// RFC 3339, a date with or without a time, "13:40", Unix seconds or milliseconds, "now" or
// "now-2h". With no zone it is local time; a bare time of day is the last one not after `now`.
[[nodiscard]] Result<WallTime> parse_time(std::string_view text, WallTime now);

// A range as it was asked for. Empty text is a bound that was not given.
struct RangeRequest {
  std::string from;
  std::string to;
  std::optional<Duration> length;
};

inline constexpr Duration default_range_length = std::chrono::minutes(15);

// Any two of the three fix the range. Otherwise `to` is now, and the length is the default.
[[nodiscard]] Result<TimeRange> resolve_range(const RangeRequest& request, WallTime now);

}  // namespace wick::query
