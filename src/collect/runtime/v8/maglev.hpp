// Maglev's code mostly has no table of positions. It does record where it is at each point at which
// it can deoptimise: exactly for its calls, and roughly for its checks. The input is untrusted.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/v8/positions.hpp"

namespace wick::runtime::v8 {

struct MaglevCode {
  std::string_view instructions;
  std::string_view safepoints;  // from the table's count on; may run past its end
  std::string_view relocations;
  uint32_t safepoints_header = 0;  // what is left of it
  uint32_t exits_start = 0;
  uint32_t exit_count = 0;
};

struct DeoptimizationPoint {
  int64_t offset;  // of the last byte of a call or a check, or of a loop's edge
  uint32_t exit;
  SourcePosition position;
};

// In order. Empty if the positions were not recorded.
std::vector<DeoptimizationPoint> find_deoptimization_points(const MaglevCode& code);

}  // namespace wick::runtime::v8
