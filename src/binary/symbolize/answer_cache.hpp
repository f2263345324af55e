// The frames at each (file, offset) that was named lately, or is within reach of one. One thread.
// Two generations share the byte limit. When the young one is full, or at age(), the old one
// is dropped, and whatever is asked for again moves to the young one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "debuginfo/source_frame.hpp"
#include "elf/elf_file.hpp"
#include "profile/frame_pool.hpp"

namespace wick::symbolize {

class AnswerCache {
 public:
  // Files number below 2^28. An offset of 2^36 or more is never cached.
  struct Key {
    uint32_t file;
    elf::FileOffset offset;
  };
  static constexpr uint32_t max_files = 1 << 28;

  explicit AnswerCache(size_t max_bytes);
  ~AnswerCache();

  // Empty if it is not there. Good until the next call.
  std::span<const FrameText> find(const Key& key);
  void insert(const Key& key, std::span<const SourceFrame> frames, debuginfo::Reach reach = {});
  void age();
  void clear();

  size_t bytes() const;

 private:
  class Generation;

  void age_if_full();

  size_t max_bytes_;
  std::unique_ptr<Generation> young_;
  std::unique_ptr<Generation> old_;
  std::vector<FrameText> texts_;
};

}  // namespace wick::symbolize
