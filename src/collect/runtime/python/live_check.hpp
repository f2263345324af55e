// Holds the layout of a release that Wick has not seen against a process that runs it.
#pragma once

#include "runtime/python/objects.hpp"

namespace wick::runtime::python {

// Unavailable until the process runs Python code. Looks at 16 threads, and 1,024 frames of each.
[[nodiscard]] Result<> check_layout(Objects& objects, uint64_t base);

}  // namespace wick::runtime::python
