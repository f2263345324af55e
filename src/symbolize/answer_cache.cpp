#include "symbolize/answer_cache.hpp"

#include <tsl/robin_map.h>

#include <optional>

#include "base/hash.hpp"

namespace wick::symbolize {
namespace {

constexpr unsigned cached_offset_bits = 36;

std::optional<uint64_t> packed_key(const AnswerCache::Key& key) {
  const auto offset = static_cast<uint64_t>(key.offset);
  if (offset >> cached_offset_bits != 0) return std::nullopt;
  return uint64_t{key.file} << cached_offset_bits | offset;
}

}  // namespace

class AnswerCache::Generation {
 public:
  Generation() { places_.max_load_factor(0.85F); }

  bool find(uint64_t key, std::vector<FrameText>& frames) const {
    const auto found = places_.find(split(key));
    if (found == places_.end()) return false;
    for (const uint32_t id : std::span(lists_).subspan(found->second + 1, lists_[found->second])) {
      frames.push_back(pool_[id]);
    }
    return true;
  }

  void insert(uint64_t key, std::span<const FrameText> frames) {
    places_[split(key)] = static_cast<uint32_t>(lists_.size());
    lists_.push_back(static_cast<uint32_t>(frames.size()));
    for (const FrameText& frame : frames) lists_.push_back(pool_.intern(frame));
  }

  size_t bytes() const {
    return (places_.bucket_count() * 4 + lists_.size()) * sizeof(uint32_t) + pool_.bytes();
  }

 private:
  // In halves, a bucket takes 16 bytes instead of 24.
  using Halves = std::array<uint32_t, 2>;
  static Halves split(uint64_t key) {
    return {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)};
  }

  tsl::robin_map<Halves, uint32_t, BytesHash> places_;  // in lists_
  std::vector<uint32_t> lists_;                         // each a count, then ids in pool_
  FramePool pool_;
};

AnswerCache::AnswerCache(size_t max_bytes) : max_bytes_(max_bytes) {
  clear();
}

AnswerCache::~AnswerCache() = default;

std::span<const FrameText> AnswerCache::find(const Key& key) {
  texts_.clear();
  const auto packed = packed_key(key);
  if (!packed || young_->find(*packed, texts_)) return texts_;
  age_if_full();
  if (old_->find(*packed, texts_)) young_->insert(*packed, texts_);
  return texts_;
}

void AnswerCache::insert(const Key& key, std::span<const debuginfo::SourceFrame> frames) {
  const auto packed = packed_key(key);
  if (!packed) return;
  texts_.clear();
  for (const auto& [name, file, line] : frames) texts_.push_back({name, file, line});
  young_->insert(*packed, texts_);
  age_if_full();
}

// A hash table doubles when it grows, so a third is the most that is safe to reach.
void AnswerCache::age_if_full() {
  if (young_->bytes() > max_bytes_ / 3)
    old_ = std::exchange(young_, std::make_unique<Generation>());
}

void AnswerCache::clear() {
  young_ = std::make_unique<Generation>();
  old_ = std::make_unique<Generation>();
}

size_t AnswerCache::bytes() const {
  return young_->bytes() + old_->bytes();
}

}  // namespace wick::symbolize
