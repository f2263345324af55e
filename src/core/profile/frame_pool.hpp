// Frames and their texts, each stored once, for caches that live long. One thread. Its size follows
// its input, which the owner bounds through bytes().
#pragma once

#include <cstdint>
#include <memory>

#include "profile/frame.hpp"

namespace wick {

class FramePool {
 public:
  FramePool();
  FramePool(FramePool&&) noexcept;
  FramePool& operator=(FramePool&&) noexcept;
  ~FramePool();

  // Ids count from 0. `frame` must not point into this pool.
  uint32_t intern(const FrameText& frame);

  // Good until the next intern().
  FrameText operator[](uint32_t id) const;

  uint32_t size() const;
  size_t bytes() const;

 private:
  struct Tables;

  std::unique_ptr<Tables> tables_;
};

}  // namespace wick
