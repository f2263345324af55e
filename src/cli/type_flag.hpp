// The words of --type, and the flag that goes with the waiting types.
#pragma once

#include <string>
#include <vector>

#include "cli/settings.hpp"
#include "profile/types.hpp"

namespace wick::cli {

std::vector<std::string> type_names();

// An error names the nearest type.
[[nodiscard]] Result<ProfileType> parse_type(std::string_view name);

Setting& declare_hide_idle(Settings& settings, bool& target);

}  // namespace wick::cli
