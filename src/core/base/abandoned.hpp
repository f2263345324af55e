// Lets long work find out that nobody waits for its result any more.
#pragma once

#include <functional>

namespace wick {

// Cheap enough to ask a thousand times a second. An empty one is never true.
using Abandoned = std::function<bool()>;

}  // namespace wick
