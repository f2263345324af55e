#include "symbolize/answer_cache.hpp"

#include <tsl/robin_map.h>

#include <deque>

#include "base/hash.hpp"

namespace wick::symbolize {

class AnswerCache::Generation {
 public:
  std::optional<debuginfo::Answer> find(const Key& key) const {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    const Entry& entry = found->second;
    debuginfo::Answer answer{entry.address, {}};
    for (uint32_t index = entry.first; index < entry.first + entry.count; ++index) {
      const Frame& frame = frames_[index];
      answer.frames.push_back({texts_[frame.name], texts_[frame.file], frame.line});
    }
    return answer;
  }

  void insert(const Key& key, const debuginfo::Answer& answer) {
    entries_[key] = {answer.address, static_cast<uint32_t>(frames_.size()),
                     static_cast<uint32_t>(answer.frames.size())};
    for (const auto& [name, file, line] : answer.frames) {
      frames_.push_back({intern(name), intern(file), line});
    }
  }

  size_t bytes() const {
    return table_bytes(entries_) + table_bytes(text_indexes_) + frames_.size() * sizeof(Frame) +
           text_bytes_;
  }

 private:
  struct Entry {
    elf::Address address;
    uint32_t first;
    uint32_t count;
  };
  struct Frame {
    uint32_t name;
    uint32_t file;
    uint32_t line;
  };

  template <typename Map>
  static size_t table_bytes(const Map& map) {
    return map.bucket_count() * (sizeof(typename Map::value_type) + sizeof(uint64_t));
  }

  uint32_t intern(const std::string& text) {
    if (const auto found = text_indexes_.find(text); found != text_indexes_.end()) {
      return found->second;
    }
    const auto index = static_cast<uint32_t>(texts_.size());
    text_indexes_.emplace(texts_.emplace_back(text), index);
    text_bytes_ += sizeof(std::string) + text.size();
    return index;
  }

  template <typename Map>
  static Map dense() {
    Map map;
    map.max_load_factor(0.85F);
    return map;
  }

  using Entries = tsl::robin_map<Key, Entry, BytesHash>;
  using TextIndexes = tsl::robin_map<std::string_view, uint32_t>;

  Entries entries_ = dense<Entries>();
  TextIndexes text_indexes_ = dense<TextIndexes>();
  std::deque<Frame> frames_;
  std::deque<std::string> texts_;
  size_t text_bytes_ = 0;
};

AnswerCache::AnswerCache(size_t max_bytes)
    : max_bytes_(max_bytes),
      young_(std::make_unique<Generation>()),
      old_(std::make_unique<Generation>()) {}

AnswerCache::~AnswerCache() = default;

std::optional<debuginfo::Answer> AnswerCache::find(const Key& key) {
  if (auto answer = young_->find(key)) return answer;
  auto answer = old_->find(key);
  if (answer) insert(key, *answer);
  return answer;
}

void AnswerCache::insert(const Key& key, const debuginfo::Answer& answer) {
  young_->insert(key, answer);
  // A hash table doubles when it grows, so a third is the most that is safe to reach.
  if (young_->bytes() <= max_bytes_ / 3) return;
  old_ = std::exchange(young_, std::make_unique<Generation>());
  ++generations_dropped_;
}

size_t AnswerCache::bytes() const {
  return young_->bytes() + old_->bytes();
}

}  // namespace wick::symbolize
