#include "runtime/name_pool.hpp"

#include "base/text.hpp"
#include "wick/walk_state.h"

namespace wick::runtime {
namespace {

constexpr size_t max_pooled_text_bytes = 1024;
constexpr size_t full_pool_bytes = 4 << 20;
constexpr size_t pool_entry_bytes = 128;

}  // namespace

uint64_t NamePool::intern(std::string_view name, std::string_view file, uint32_t line) {
  const auto [entry, added] =
      words_.try_emplace({std::string(cut_utf8(name, max_pooled_text_bytes)),
                          std::string(cut_utf8(file, max_pooled_text_bytes)), line},
                         wick_frame(WICK_FRAME_NAMED, first_id_ + frames_.size()));
  if (added) {
    frames_.push_back(&entry->first);
    bytes_ += pool_entry_bytes + entry->first.name.size() + entry->first.file.size();
  }
  return entry->second;
}

const NamedFrame* NamePool::find(uint64_t word) const {
  const uint64_t index = (word & WICK_FRAME_PAYLOAD_MASK) - first_id_;
  return index < frames_.size() ? frames_[index] : nullptr;
}

bool NamePool::is_full() const {
  return bytes_ > full_pool_bytes;
}

void NamePool::clear() {
  first_id_ += frames_.size();
  words_.clear();
  frames_.clear();
  bytes_ = 0;
}

}  // namespace wick::runtime
