// Tells a thread that waits for work from one whose work is held up, by the names of its frames.
// Any thread.
#pragma once

#include <span>
#include <string_view>

namespace wick::waits {

// `frames` run from below the process name to the leaf. `runtime` is the label of that name, or
// empty.
bool is_idle(std::span<const std::string_view> frames, std::string_view runtime);

}  // namespace wick::waits
