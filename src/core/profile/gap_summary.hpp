// Gaps as sentences, with one for each reason. Any thread.
#pragma once

#include "profile/window.hpp"

namespace wick {

// "alloc and inuse cannot be collected from "api" and "web": REASON". None is a gap of labels.
std::vector<std::string> summarise_gaps(std::span<const Gap> gaps);

}  // namespace wick
