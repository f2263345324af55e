// The unwind table of 64 KiB of a file, in the form that the walker reads.
#pragma once

#include <vector>

#include "wick/unwind_rule.h"

namespace wick::unwind {

// There is always a row at offset 0. Rules are distinct, and so are those of neighbouring rows.
struct Chunk {
  std::vector<wick_rule> rules;
  std::vector<wick_row> rows;
};

}  // namespace wick::unwind
