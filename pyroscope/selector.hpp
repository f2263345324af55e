// How a query names series to the server. Any thread.
#pragma once

#include <string>
#include <string_view>

#include "profile/profile.hpp"

namespace wick::pyroscope {

// The label in which a profiler gives its own name, if it does.
inline constexpr std::string_view producer_label = "pyroscope_spy";

// The name under which the server has a label that a user asks for.
std::string queried_name(std::string_view given);

// Every value is matched exactly, and none can end its string.
std::string selector_text(const Labels& labels);

}  // namespace wick::pyroscope
