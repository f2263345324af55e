#include "profile/frame_pool.hpp"

#include "base/hash.hpp"
#include "profile/position_index.hpp"
#include "profile/profile.hpp"

namespace wick {

struct FramePool::Tables {
  std::string characters;
  std::vector<uint32_t> bounds = {0, 0};  // text N is characters[bounds[N], bounds[N + 1])
  std::vector<Frame> frames;
  PositionIndex text_index;
  PositionIndex frame_index;

  std::string_view text(StringId id) const {
    return std::string_view(characters).substr(bounds[id], bounds[id + 1] - bounds[id]);
  }

  StringId intern(std::string_view wanted) {
    if (wanted.empty()) return 0;
    const size_t next = bounds.size() - 1;
    const StringId id = text_index.find_or_add(
        hash_text(wanted), next, [&](uint32_t known) { return text(known) == wanted; });
    if (id == next) bounds.push_back(static_cast<uint32_t>(characters.append(wanted).size()));
    return id;
  }
};

FramePool::FramePool() : tables_(std::make_unique<Tables>()) {}
FramePool::FramePool(FramePool&&) noexcept = default;
FramePool& FramePool::operator=(FramePool&&) noexcept = default;
FramePool::~FramePool() = default;

uint32_t FramePool::intern(const FrameText& frame) {
  const Frame wanted =
      frame.with_texts([this](std::string_view text) { return tables_->intern(text); });
  auto& frames = tables_->frames;
  const uint32_t id = tables_->frame_index.find_or_add(
      BytesHash()(wanted), frames.size(), [&](uint32_t known) { return frames[known] == wanted; });
  if (id == frames.size()) frames.push_back(wanted);
  return id;
}

FrameText FramePool::operator[](uint32_t id) const {
  return tables_->frames[id].with_texts([this](StringId text) { return tables_->text(text); });
}

uint32_t FramePool::size() const {
  return static_cast<uint32_t>(tables_->frames.size());
}

size_t FramePool::bytes() const {
  return tables_->characters.size() + tables_->bounds.size() * sizeof(uint32_t) +
         tables_->frames.size() * sizeof(Frame) + tables_->text_index.bytes() +
         tables_->frame_index.bytes();
}

}  // namespace wick
