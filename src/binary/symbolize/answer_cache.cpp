#include "symbolize/answer_cache.hpp"

#include <tsl/robin_map.h>

#include <map>
#include <optional>

#include "base/hash.hpp"

namespace wick::symbolize {
namespace {

constexpr unsigned cached_offset_bits = 36;

struct KeyRange {
  uint64_t first;
  uint64_t last;
};

std::optional<uint64_t> packed_key(const AnswerCache::Key& key) {
  const auto offset = static_cast<uint64_t>(key.offset);
  if (offset >> cached_offset_bits != 0) return std::nullopt;
  return uint64_t{key.file} << cached_offset_bits | offset;
}

}  // namespace

class AnswerCache::Generation {
 public:
  Generation() { places_.max_load_factor(0.85F); }

  // The keys that have the same frames, as far as that is known.
  std::optional<KeyRange> find(uint64_t key, std::vector<FrameText>& frames) const {
    if (const auto found = places_.find(split(key)); found != places_.end()) {
      list(found->second, frames);
      return KeyRange{key, key};
    }
    const auto range = ranges_.lower_bound(key);
    if (range == ranges_.end() || range->second.first > key) return std::nullopt;
    list(range->second.place, frames);
    return KeyRange{range->second.first, range->first};
  }

  void insert(KeyRange keys, std::span<const FrameText> frames) {
    const auto place = static_cast<uint32_t>(lists_.size());
    if (keys.first == keys.last) {
      places_[split(keys.first)] = place;
    } else if (!ranges_.try_emplace(keys.last, Range{keys.first, place}).second) {
      return;
    }
    lists_.push_back(static_cast<uint32_t>(frames.size()));
    for (const FrameText& frame : frames) lists_.push_back(pool_.intern(frame));
  }

  size_t bytes() const {
    constexpr size_t range_bytes = 64;
    return (places_.bucket_count() * 4 + lists_.size()) * sizeof(uint32_t) + pool_.bytes() +
           ranges_.size() * range_bytes;
  }

 private:
  struct Range {
    uint64_t first;
    uint32_t place;
  };

  void list(uint32_t place, std::vector<FrameText>& frames) const {
    for (const uint32_t id : std::span(lists_).subspan(place + 1, lists_[place])) {
      frames.push_back(pool_[id]);
    }
  }

  // In halves, a bucket takes 16 bytes instead of 24.
  using Halves = std::array<uint32_t, 2>;
  static Halves split(uint64_t key) {
    return {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)};
  }

  tsl::robin_map<Halves, uint32_t, BytesHash> places_;  // in lists_
  std::map<uint64_t, Range> ranges_;                    // by their last key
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
  if (const auto keys = old_->find(*packed, texts_)) young_->insert(*keys, texts_);
  return texts_;
}

void AnswerCache::insert(const Key& key, std::span<const SourceFrame> frames,
                         debuginfo::Reach reach) {
  const auto offset = static_cast<uint64_t>(key.offset);
  const auto first = packed_key({key.file, elf::FileOffset{offset - reach.before}});
  const auto last = packed_key({key.file, elf::FileOffset{offset + reach.after}});
  if (!first || !last) return;
  texts_.clear();
  for (const SourceFrame& frame : frames) texts_.push_back(frame.text());
  young_->insert({*first, *last}, texts_);
  age_if_full();
}

// A hash table doubles when it grows, so a third is the most that is safe to reach.
void AnswerCache::age_if_full() {
  if (young_->bytes() > max_bytes_ / 3) age();
}

void AnswerCache::age() {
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
