// Asks what a server holds of one series, to the millisecond, which tells one push from another.
// Any thread. A reply is at most 1 MiB.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "profile/profile.hpp"
#include "pyroscope/query_client.hpp"

namespace wick::pyroscope {

using Millisecond = std::chrono::sys_time<std::chrono::milliseconds>;
using Totals = std::map<Millisecond, int64_t>;

// The calls whose answers add up to what the series of `profile` holds from `from` to `to`,
// whichever protocol brought it. A series that has one of `other_names` too is another.
std::vector<MakeCall> lookup_calls(const Profile& profile, const std::set<std::string>& other_names,
                                   WallTime from, WallTime to);

// The sets of its samples' labels, among `keys`, of which the server has a series at that time.
// Nothing if it cannot be asked.
std::optional<std::set<Labels>> stored_series(Connection& connection, const Profile& profile,
                                              const std::set<std::string>& keys, WallTime time);

// False if the body is not such an answer.
[[nodiscard]] bool add_totals(const std::string& body, Totals& totals);

}  // namespace wick::pyroscope
