#include "profile/builder.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <limits>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace wick {
namespace {

// Finds the position of a value that lives in the profile, without holding a second copy of it.
class PositionIndex {
 public:
  // The position for which `matches` holds; else `next`, which is remembered.
  template <typename Matches>
  uint32_t find_or_add(size_t hash, size_t next, Matches matches) {
    // Two values with one hash are told apart by moving the second to the following key.
    for (;; ++hash) {
      const auto [entry, added] = positions_.try_emplace(hash, static_cast<uint32_t>(next));
      if (added || matches(entry->second)) return entry->second;
    }
  }

 private:
  tsl::robin_map<size_t, uint32_t> positions_;
};

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

}  // namespace

struct ProfileBuilder::Indexes {
  PositionIndex strings;
  PositionIndex frames;
  PositionIndex samples;
};

ProfileBuilder::ProfileBuilder() : indexes_(std::make_unique<Indexes>()) {}
ProfileBuilder::ProfileBuilder(ProfileBuilder&&) noexcept = default;
ProfileBuilder& ProfileBuilder::operator=(ProfileBuilder&&) noexcept = default;
ProfileBuilder::~ProfileBuilder() = default;

StringId ProfileBuilder::string(std::string_view text) {
  if (text.empty()) return 0;
  std::string repaired;
  if (!is_ascii(text)) text = repaired = repair_utf8(text);
  auto& strings = profile_.strings;
  const StringId id =
      indexes_->strings.find_or_add(std::hash<std::string_view>()(text), strings.size(),
                                    [&](uint32_t known) { return strings[known] == text; });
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
  constexpr FrameId unseen = std::numeric_limits<FrameId>::max();
  std::vector<FrameId> ours(other.frames.size(), unseen);
  std::vector<FrameId> stack;
  for (const Sample& sample : samples) {
    stack.clear();
    for (const FrameId theirs : other.stack(sample)) {
      if (ours[theirs] == unseen) {
        ours[theirs] = frame(other.name(theirs), other.file(theirs), other.frames[theirs].line);
      }
      stack.push_back(ours[theirs]);
    }
    add(stack, sample.value);
  }
}

Profile ProfileBuilder::finish() && {
  return std::move(profile_);
}

}  // namespace wick
