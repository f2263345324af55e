#include "profile/builder.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "profile/position_index.hpp"

namespace wick {
namespace {

constexpr uint32_t not_copied = std::numeric_limits<uint32_t>::max();

bool is_ascii(std::string_view text) {
  uint64_t all = 0;
  for (; text.size() >= sizeof all; text.remove_prefix(sizeof all)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    all |= word;
  }
  for (const char byte : text) all |= static_cast<uint8_t>(byte);
  return (all & 0x8080808080808080) == 0;
}

}  // namespace

struct ProfileBuilder::Indexes {
  PositionIndex strings;
  PositionIndex frames;
  PositionIndex samples;
  // For take_samples, and all not_copied between calls.
  std::vector<uint32_t> copied_strings;
  std::vector<uint32_t> copied_frames;
};

ProfileBuilder::ProfileBuilder() : indexes_(std::make_unique<Indexes>()) {}
ProfileBuilder::ProfileBuilder(ProfileBuilder&&) noexcept = default;
ProfileBuilder& ProfileBuilder::operator=(ProfileBuilder&&) noexcept = default;
ProfileBuilder::~ProfileBuilder() = default;

void ProfileBuilder::reserve(size_t frames) {
  profile_.frames.reserve(frames);
  profile_.strings.reserve(frames);
  indexes_->frames.reserve(frames);
  indexes_->strings.reserve(frames);
}

StringId ProfileBuilder::string(std::string_view text) {
  if (text.empty()) return 0;
  std::string repaired;
  if (!is_ascii(text)) text = repaired = repair_utf8(text);
  auto& strings = profile_.strings;
  const StringId id = indexes_->strings.find_or_add(
      hash_text(text), strings.size(), [&](uint32_t known) { return strings[known] == text; });
  if (id == strings.size()) strings.emplace_back(text);
  return id;
}

FrameId ProfileBuilder::frame(const Frame& frame) {
  auto& frames = profile_.frames;
  const FrameId id = indexes_->frames.find_or_add(
      BytesHash()(frame), frames.size(), [&](uint32_t known) { return frames[known] == frame; });
  if (id == frames.size()) frames.push_back(frame);
  return id;
}

FrameId ProfileBuilder::frame(std::string_view name, std::string_view file, uint32_t line) {
  return frame(Frame{string(name), string(file), line});
}

void ProfileBuilder::add(std::span<const FrameId> stack, int64_t value) {
  auto& samples = profile_.samples;
  const uint32_t position = indexes_->samples.find_or_add(
      hash_bytes(stack), samples.size(),
      [&](uint32_t known) { return std::ranges::equal(profile_.stack(samples[known]), stack); });
  if (position == samples.size()) {
    auto& stored = profile_.stack_frames;
    samples.push_back({static_cast<uint32_t>(stored.size()), static_cast<uint32_t>(stack.size())});
    stored.insert(stored.end(), stack.begin(), stack.end());
  }
  samples[position].value += value;
}

void ProfileBuilder::add(const Profile& other, std::span<const Sample> samples) {
  std::vector<FrameId> ours(other.frames.size(), not_copied);
  std::vector<FrameId> stack;
  for (const Sample& sample : samples) {
    stack.clear();
    for (const FrameId theirs : other.stack(sample)) {
      if (ours[theirs] == not_copied) {
        ours[theirs] = frame(other.name(theirs), other.file(theirs), other.frames[theirs].line);
      }
      stack.push_back(ours[theirs]);
    }
    add(stack, sample.value);
  }
}

Profile ProfileBuilder::take_samples() {
  Profile taken{.stack_frames = std::exchange(profile_.stack_frames, {}),
                .samples = std::exchange(profile_.samples, {})};
  indexes_->samples = {};
  auto& strings = indexes_->copied_strings;
  auto& frames = indexes_->copied_frames;
  strings.resize(profile_.strings.size(), not_copied);
  frames.resize(profile_.frames.size(), not_copied);
  const auto copy_string = [&](StringId id) -> StringId {
    if (id != 0 && strings[id] == not_copied) {
      strings[id] = static_cast<StringId>(taken.strings.size());
      taken.strings.push_back(profile_.strings[id]);
    }
    return id == 0 ? 0 : strings[id];
  };
  std::vector<FrameId> used;
  for (FrameId& id : taken.stack_frames) {
    if (frames[id] == not_copied) {
      const auto [name, file, line] = profile_.frames[id];
      frames[id] = static_cast<FrameId>(used.size());
      used.push_back(id);
      taken.frames.push_back({copy_string(name), copy_string(file), line});
    }
    id = frames[id];
  }
  for (const FrameId id : used) {
    frames[id] = strings[profile_.frames[id].name] = strings[profile_.frames[id].file] = not_copied;
  }
  return taken;
}

Profile ProfileBuilder::finish() && {
  return std::move(profile_);
}

}  // namespace wick
