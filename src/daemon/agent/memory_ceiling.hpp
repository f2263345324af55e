// Keeps Wick under --memory-limit by giving up detail as it comes near. The collector's thread.
// It counts the BPF maps and the heaps of this process and its helpers, but for the naming worker,
// which is confined to what is left.
#pragma once

#include <cstdint>
#include <optional>

#include "base/finding.hpp"
#include "base/time.hpp"

namespace wick::agent {

// What a window may hold.
struct Detail {
  bool source_lines = true;  // and inlined frames, in native code
  size_t max_depth = SIZE_MAX;
  size_t window_bytes = 0;
  uint64_t worker_bytes = 0;
};

class MemoryCeiling {
 public:
  static constexpr uint64_t least_limit = 32 << 20;

  explicit MemoryCeiling(uint64_t limit) : limit_(limit) {}

  // Whether caches should be emptied before the next reading is taken seriously.
  bool is_near(uint64_t used) const;

  // What to tell the user, if this reading has changed the detail. It drops at once, and comes back
  // a step at a time, after a minute with room to spare.
  std::optional<Finding> review(uint64_t used, SteadyTime now);

  Detail detail() const;

 private:
  enum Level : uint8_t { Full, NoLines, Shallow };

  Level level_for(uint64_t used) const;

  uint64_t limit_;
  Level level_ = Full;
  SteadyTime crowded_at_;
};

}  // namespace wick::agent
