// Tells whole and named stacks from the rest, by the names of their frames. Any thread.
#pragma once

#include <string_view>

#include "profile/profile.hpp"
#include "status/report.hpp"

namespace wick::status {

// "[truncated]" or "[incomplete: REASON]".
bool is_mark(std::string_view frame);

// "libfoo.so+0x1a20", or a placeholder such as "[anonymous]", "[python]" or "[unknown] [k]".
bool is_unnamed(std::string_view frame);

// Only of a CPU profile.
void add_quality(Quality& quality, const Profile& profile);

}  // namespace wick::status
