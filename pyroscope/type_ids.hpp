// The server's ids for profile types: NAME:SAMPLE_TYPE:UNIT:PERIOD_TYPE:PERIOD_UNIT. Any thread.
#pragma once

#include <string>
#include <string_view>

#include "profile/profile.hpp"

namespace wick::pyroscope {

inline constexpr std::string_view cpu_type_id = "process_cpu:cpu:nanoseconds:cpu:nanoseconds";
inline constexpr std::string_view type_id_label = "__profile_type__";

// The server keeps no durations and can only add. So a level travels with two more sample types,
// whose sums divide to its average over time.
struct Helper {
  std::string_view type;
  std::string_view unit;
};
inline constexpr Helper weighted_helper = {"wick_weighted", "level_deciseconds"};
inline constexpr Helper window_helper = {"wick_window", "deciseconds"};

// The id that a profile is pushed under: one that Grafana knows, where there is one.
std::string type_id_of(const Profile& profile);

std::string helper_id(std::string_view level_id, const Helper& helper);
bool is_helper(std::string_view id);

// Wick's name and the unit for an id.
ValueType type_of(std::string_view id);

}  // namespace wick::pyroscope
