// The calling thread's own capabilities.
#pragma once

#include "base/result.hpp"

namespace wick::process {

bool has_admin();

// Whether narrower capabilities do all that Wick needs of CAP_SYS_ADMIN but open perf events.
// False for unconfined root, which gains nothing by giving it up.
bool admin_is_spare();

// Gives up CAP_SYS_ADMIN for good, if it is spare. Call this before starting any thread.
[[nodiscard]] Result<> drop_spare_admin();

[[nodiscard]] bool keep_only_admin();

}  // namespace wick::process
