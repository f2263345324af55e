// A map that holds at most `capacity` entries and forgets the least recently used. One thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace wick {

template <typename Key, typename Value, typename Hash = std::hash<Key>>
class Lru {
 public:
  explicit Lru(size_t capacity) : capacity_(capacity) {}
  Lru(Lru&&) noexcept = default;
  Lru& operator=(Lru&&) noexcept = default;

  // The pointer is good until that entry is evicted or erased.
  Value* find(const Key& key) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    unlink(*found);
    link_as_newest(*found);
    return &found->second.value;
  }

  Value& insert(const Key& key, Value value) {
    erase(key);
    if (oldest_ != nullptr && entries_.size() >= capacity_) erase(oldest_->first);
    Entry& entry = *entries_.emplace(key, Node{std::move(value)}).first;
    link_as_newest(entry);
    return entry.second.value;
  }

  void erase(const Key& key) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return;
    unlink(*found);
    entries_.erase(found);
  }

  // Counts as no use of the others.
  template <typename Predicate>
  void erase_if(Predicate is_unwanted) {
    erase_from(newest_, is_unwanted);
  }

  // As erase_if, but only of the entries that have not been used since the last sweep.
  template <typename Predicate>
  void sweep_if(Predicate is_unwanted) {
    erase_from(newest_idle_, is_unwanted);
    newest_idle_ = newest_;
  }

  // Counts as no use.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, node] : entries_) visit(key, node.value);
  }

  void clear() { *this = Lru(capacity_); }

  size_t size() const { return entries_.size(); }

 private:
  struct Node;
  using Entry = std::pair<const Key, Node>;
  // The order of use runs through the map's own nodes, so an entry is one allocation.
  struct Node {
    Value value;
    Entry* newer = nullptr;
    Entry* older = nullptr;
  };

  void unlink(Entry& entry) {
    const Node& node = entry.second;
    if (newest_idle_ == &entry) newest_idle_ = node.older;
    (node.newer != nullptr ? node.newer->second.older : newest_) = node.older;
    (node.older != nullptr ? node.older->second.newer : oldest_) = node.newer;
  }

  void link_as_newest(Entry& entry) {
    entry.second.newer = nullptr;
    entry.second.older = newest_;
    (newest_ != nullptr ? newest_->second.newer : oldest_) = &entry;
    newest_ = &entry;
  }

  template <typename Predicate>
  void erase_from(Entry* next, Predicate& is_unwanted) {
    while (next != nullptr) {
      Entry& entry = *std::exchange(next, next->second.older);
      if (is_unwanted(entry.first, entry.second.value)) erase(entry.first);
    }
  }

  size_t capacity_;
  std::unordered_map<Key, Node, Hash> entries_;
  Entry* newest_ = nullptr;
  Entry* newest_idle_ = nullptr;  // this and all older ones are unused since the last sweep
  Entry* oldest_ = nullptr;
};

}  // namespace wick
