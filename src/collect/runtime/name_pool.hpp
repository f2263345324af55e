// Names that runtimes have read, each as a frame word. The collector's thread. Texts are cut at
// 1 KiB, and the owner clears the pool, and the runtimes' caches with it, once it is full at 4 MiB.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "profile/frame_pool.hpp"
#include "profile/markers.hpp"
#include "profile/runtimes.hpp"
#include "profile/source_frame.hpp"

namespace wick::runtime {

class NamePool {
 public:
  // A word of the kind WICK_FRAME_NAMED, good until clear(). No word is ever given two meanings.
  uint64_t intern(FrameText frame);

  // Nothing for a word from before the last clear(). Good until the next intern().
  std::optional<FrameText> find(uint64_t word) const;

  size_t bytes() const { return frames_.bytes(); }
  bool is_full() const;
  void clear();

 private:
  FramePool frames_;
  uint64_t first_id_ = 0;
};

}  // namespace wick::runtime
