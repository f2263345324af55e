#include "runtime/name_pool.hpp"

#include "base/text.hpp"
#include "wick/walk_state.h"

namespace wick::runtime {
namespace {

constexpr size_t max_pooled_text_bytes = 1024;
constexpr size_t full_pool_bytes = 4 << 20;

}  // namespace

uint64_t NamePool::intern(FrameText frame) {
  frame.name = cut_utf8(frame.name, max_pooled_text_bytes);
  frame.file = cut_utf8(frame.file, max_pooled_text_bytes);
  return wick_frame(WICK_FRAME_NAMED, first_id_ + frames_.intern(frame));
}

std::optional<FrameText> NamePool::find(uint64_t word) const {
  const uint64_t index = (word & WICK_FRAME_PAYLOAD_MASK) - first_id_;
  if (index >= frames_.size()) return std::nullopt;
  return frames_[static_cast<uint32_t>(index)];
}

bool NamePool::is_full() const {
  return frames_.bytes() > full_pool_bytes;
}

void NamePool::clear() {
  first_id_ += frames_.size();
  frames_ = {};
}

}  // namespace wick::runtime
