// What the label `version` says besides a release's id.
#pragma once

#include <string_view>

namespace wick {

// Of a process whose files had changed before Wick first saw it, so that it runs older code.
inline constexpr std::string_view unknown_version = "unknown";

}  // namespace wick
