// The answer to `get`, before it is drawn as text or JSON. Any thread.
#pragma once

#include <optional>
#include <string>

#include "query/locations.hpp"
#include "query/request.hpp"
#include "query/tracks.hpp"

namespace wick::query {

Metadata describe_profile(const Profile& profile, Metadata known = {});
Metadata describe_sums(const ProfileSource& source, const Selector& selector, const Sums& sums);
Metadata describe_levels(const ProfileSource& source, const Selector& selector,
                         const Tracks& tracks);

// For files, whose values are whole. Along the sorted stacks each takes what rounding has left
// over, so that no caller's total is off by more than one.
Profile in_whole_units(Profile profile, int64_t scale);

// Selects, and applies the request's peak and filters. What is left is never empty: that is a
// NoData error.
[[nodiscard]] Result<Selected> fetch(const ProfileSource& source, const Selector& selector,
                                     const Request& request);

struct Report {
  Metadata metadata;
  std::vector<TopRow> top;
  FlameTree flame;
  std::optional<HotLines> lines;
  std::vector<TopRow> callers;  // as in Tables
  HotLines caller_lines;
  int64_t outside = 0;  // what no function of the application is charged with
  Frames frames = Frames::All;
  Order order = Order::Self;
  bool has_own = false;  // otherwise the callers are libraries' functions
  bool has_interpreter = false;

  // Of one of the callers. Null if it has no lines.
  const Site* busiest_line(const Site& function) const;
};

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options,
                   const std::optional<Digest>& digest = {});

// Leaves `selector` only the busiest intervals, if the request asks for them.
[[nodiscard]] Result<std::optional<Peak>> narrow_to_peak(const ProfileSource& source,
                                                         Selector& selector,
                                                         const Request& request);

}  // namespace wick::query
