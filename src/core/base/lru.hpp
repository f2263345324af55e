// A map that holds at most `capacity` entries and forgets the least recently used. One thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <unordered_map>
#include <utility>

namespace wick {

template <typename Key, typename Value, typename Hash = std::hash<Key>>
class Lru {
 public:
  explicit Lru(size_t capacity) : capacity_(capacity) {}

  // The pointer is good until that entry is evicted or erased.
  Value* find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  Value& insert(const Key& key, Value value) {
    erase(key);
    if (!entries_.empty() && entries_.size() >= capacity_) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
      ++evictions_;
    }
    entries_.emplace_front(key, std::move(value));
    index_.emplace(key, entries_.begin());
    return entries_.front().second;
  }

  void erase(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    entries_.erase(found->second);
    index_.erase(found);
  }

  // Counts as no use of the others.
  template <typename Predicate>
  void erase_if(Predicate is_unwanted) {
    entries_.remove_if([&](auto& entry) {
      return is_unwanted(std::as_const(entry.first), entry.second) && index_.erase(entry.first) > 0;
    });
  }

  size_t size() const { return entries_.size(); }
  uint64_t evictions() const { return evictions_; }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  size_t capacity_;
  uint64_t evictions_ = 0;
  Entries entries_;
  std::unordered_map<Key, typename Entries::iterator, Hash> index_;
};

}  // namespace wick
