// A cache for hot paths: a hit reads one cache line, where an Lru's reads five. One thread.
// It holds at most `capacity` entries, in two generations. When the young one is full the old one
// is dropped, and whatever is asked for again moves to the young one.
#pragma once

#include <tsl/robin_map.h>

#include <utility>

#include "base/hash.hpp"

namespace wick {

template <typename Key, typename Value, typename Hash = BytesHash>
class FlatCache {
 public:
  explicit FlatCache(size_t capacity) : capacity_(capacity) {}

  // Good until the next call.
  const Value* find(const Key& key) {
    if (const auto found = young_.find(key); found != young_.end()) return &found->second;
    const auto found = old_.find(key);
    if (found == old_.end()) return nullptr;
    Value value = std::move(found.value());
    old_.erase(found);
    return &insert(key, std::move(value));
  }

  const Value& insert(const Key& key, Value value) {
    if (young_.size() >= capacity_ / 2) old_ = std::exchange(young_, empty_generation());
    return young_.insert_or_assign(key, std::move(value)).first->second;
  }

  void clear() {
    young_ = empty_generation();
    old_ = empty_generation();
  }

 private:
  using Generation = tsl::robin_map<Key, Value, Hash>;

  static Generation empty_generation() {
    Generation generation;
    generation.max_load_factor(0.8F);
    return generation;
  }

  size_t capacity_;
  Generation young_ = empty_generation();
  Generation old_;
};

}  // namespace wick
