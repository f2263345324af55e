// The kernel's stack walker, compiled for user space. A walk gives at most WICK_MAX_FRAMES frames.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/context/layout.h"
#include "runtime/layout.h"

namespace wick::walk {

// The process being walked.
class Target {
 public:
  virtual ~Target() = default;

  virtual bool read(uint64_t address, std::span<uint8_t> into) = 0;
  virtual bool read_heap(uint64_t address, std::span<uint8_t> into) { return read(address, into); }

  // Null for a process that runs only native code. Asked after find_code, for each frame.
  virtual const wick_runtime* runtime() { return nullptr; }

  // WICK_WALK_MORE with `code` filled in, or why the walk stops at this address.
  virtual wick_walk_status find_code(uint64_t address, wick_code& code) = 0;
};

// Walks on from `state` to the end, and appends the frames from the leaf outwards.
wick_walk_status finish(Target& target, wick_walk state, std::vector<uint64_t>& frames);

// For a thread that stands still: as finish, and then the frames that its runtime keeps on the
// heap.
struct Chain {
  std::vector<uint64_t> words;
  wick_walk_status status = WICK_WALK_ROOT;
  wick_thread thread{};
};
wick_walk_status walk_at_rest(Target& target, wick_walk state, std::vector<uint64_t>& frames,
                              Chain& chain, uint64_t context_kind = WICK_CONTEXT_NONE);

}  // namespace wick::walk
