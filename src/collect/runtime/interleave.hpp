// Makes one stack of the native frames and an interpreter's chain of frames: each native frame of
// the evaluation loop gives way to the frames that it runs. The walkers speak as chain.h says.
// docs/internals/adding-a-runtime.md has an example.
#pragma once

#include <functional>

#include "runtime/chain.h"
#include "runtime/runtime.hpp"

namespace wick::runtime {

// How a run of frames, which one call of the loop evaluates, is matched with that call.
enum class Placement {
  ByAddress,  // its anchor is an address among the loop's locals
  ByOrder,    // its anchor has no address, so the nth run goes with the nth call
  Reentrant,  // likewise, but a loop may call itself to go on with the same run
  OnePerCall  // as ByOrder, but every frame is a run, and needs no anchor
};

// A WICK_CHAIN_FRAME.
struct ChainFrame {
  uint64_t value = 0;
  std::span<const uint64_t> more;
};

struct Interleaving {
  Placement placement = Placement::ByOrder;
  // Appends the words to show for a frame, from the leaf: none for a hidden one, several if it has
  // inlined others.
  std::function<void(const ChainFrame&, std::vector<uint64_t>&)> name;
  uint64_t unnamed = 0;  // stands for a loop whose frames are not known
};

// Appends from the leaf, and returns how whole the result is.
wick_walk_status interleave(const Stack& stack, wick_walk_status native_status,
                            const Interleaving& how, std::vector<uint64_t>& frames);

}  // namespace wick::runtime
