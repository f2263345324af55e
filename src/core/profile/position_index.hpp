// Finds the position of a value that lives elsewhere, without holding a second copy of it.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>

namespace wick {

class PositionIndex {
 public:
  PositionIndex() { positions_.max_load_factor(0.8F); }

  // The position for which `matches` holds; else `next`, which is remembered.
  template <typename Matches>
  uint32_t find_or_add(size_t hash, size_t next, Matches matches) {
    // Two values with one hash are told apart by moving the second to the following key.
    for (auto key = static_cast<uint32_t>(hash);; ++key) {
      const auto [entry, added] = positions_.try_emplace(key, static_cast<uint32_t>(next));
      if (added || matches(entry->second)) return entry->second;
    }
  }

  template <typename Matches>
  std::optional<uint32_t> find(size_t hash, Matches matches) const {
    for (auto key = static_cast<uint32_t>(hash);; ++key) {
      const auto entry = positions_.find(key);
      if (entry == positions_.end()) return std::nullopt;
      if (matches(entry->second)) return entry->second;
    }
  }

  void reserve(size_t count) {
    if (count > positions_.bucket_count() * 4 / 5) positions_.reserve(count);
  }

  size_t bytes() const { return positions_.bucket_count() * 3 * sizeof(uint32_t); }

 private:
  tsl::robin_map<uint32_t, uint32_t> positions_;
};

}  // namespace wick
