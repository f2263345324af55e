// Walks the stack of a goroutine that is not running, by the frame sizes in Go's function table.
// At most WICK_MAX_FRAMES frames, all within the bounds given.
#pragma once

#include "golang/reading.hpp"

namespace wick::golang {

// Addresses in the process.
struct Parked {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t link = 0;  // the link register, or 0 if it is on the stack
  uint64_t stack_end = 0;
};

// What a read of the process costs, where a frame costs 1.
inline constexpr int64_t read_cost = 32;

// Takes its cost from `budget`.
GoStack walk_stack(const ProcessView& target, Parked at, int64_t& budget);

}  // namespace wick::golang
