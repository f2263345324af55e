// How a query refuses a sum that overflows, or that is past the limits in common.hpp.
#pragma once

#include "base/result.hpp"

namespace wick::formats {

inline Failure too_much_data() {
  return fail(ErrorKind::Invalid, "too much data for one profile; ask for a shorter range");
}

}  // namespace wick::formats
