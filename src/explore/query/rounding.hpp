// Rounds values so that the result does not depend on how finely a source tells samples apart.
// Any thread.
#pragma once

#include <functional>
#include <vector>

#include "profile/profile.hpp"

namespace wick::query {

// The profile's samples with `convert` applied to their values. Samples whose stacks have the same
// names, files and lines are converted as one sum, which they then share. So some may be left at 0.
std::vector<Sample> converted_samples(const Profile& profile,
                                      const std::function<int64_t(int64_t)>& convert);

}  // namespace wick::query
