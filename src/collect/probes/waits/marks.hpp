// Finishes the named stack of a wait. Any thread.
#pragma once

#include <vector>

#include "profile/builder.hpp"
#include "profile/types.hpp"

namespace wick::waits {

// Adds the leaf that says what kind of wait it was, if any. False if the type leaves it out.
bool mark(std::vector<FrameId>& stack, ProfileType type, bool is_queued, std::string_view runtime,
          ProfileBuilder& builder);

}  // namespace wick::waits
