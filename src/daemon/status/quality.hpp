// Tells whole and named stacks from the rest. Any thread.
#pragma once

#include "profile/profile.hpp"
#include "status/report.hpp"

namespace wick::status {

// Only of a CPU profile.
void add_quality(Quality& quality, const Profile& profile);

}  // namespace wick::status
