// The answer for each (file, offset) that was named lately. One thread.
// Two generations share the byte limit. When the young one is full the old one
// is dropped, and whatever is asked for again moves to the young one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "debuginfo/namer.hpp"

namespace wick::symbolize {

class AnswerCache {
 public:
  struct Key {
    uint64_t file;
    elf::FileOffset offset;
    bool operator==(const Key&) const = default;
  };

  explicit AnswerCache(size_t max_bytes);
  ~AnswerCache();

  std::optional<debuginfo::Answer> find(const Key& key);
  void insert(const Key& key, const debuginfo::Answer& answer);

  size_t bytes() const;
  uint64_t generations_dropped() const { return generations_dropped_; }

 private:
  class Generation;

  size_t max_bytes_;
  uint64_t generations_dropped_ = 0;
  std::unique_ptr<Generation> young_;
  std::unique_ptr<Generation> old_;
};

}  // namespace wick::symbolize
