// The label by which the agent tells a query which code is the application's.
#pragma once

#include <cstddef>
#include <string_view>

namespace wick {

// Its value is a sorted list of package or module names, with commas between them.
inline constexpr std::string_view own_code_label = "own_code";
inline constexpr size_t max_own_code_names = 8;

}  // namespace wick
