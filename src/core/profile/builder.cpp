#include "profile/builder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "profile/position_index.hpp"

namespace wick {
namespace {

constexpr uint32_t not_copied = UINT32_MAX;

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
  PositionIndex label_sets;
  std::vector<std::pair<uint32_t, SampleTiming>> timings;  // with the position of each one's sample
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

FrameId ProfileBuilder::frame(const FrameText& frame) {
  return this->frame(frame.with_texts([this](std::string_view text) { return string(text); }));
}

FrameId ProfileBuilder::frame(std::string_view name, std::string_view file, uint32_t line) {
  return frame(Frame{string(name), string(file), line});
}

LabelSetId ProfileBuilder::label_set(const LabelSet& labels) {
  if (labels.empty()) return 0;
  auto& sets = profile_.label_sets;
  const LabelSetId id =
      indexes_->label_sets.find_or_add(hash_bytes(std::span(labels)), sets.size(),
                                       [&](uint32_t known) { return sets[known] == labels; });
  if (id == sets.size()) sets.push_back(labels);
  return id;
}

LabelSetId ProfileBuilder::label_set(const Labels& labels) {
  LabelSet interned;
  for (const auto& [key, value] : labels) interned.push_back({string(key), string(value)});
  return label_set(interned);
}

void ProfileBuilder::add(std::span<const FrameId> stack, int64_t value, SampleContext context,
                         std::span<const SampleTiming> timings) {
  auto& samples = profile_.samples;
  const uint32_t position = indexes_->samples.find_or_add(
      hash_bytes(stack) + context.labels * size_t{0x9e3779b9}, samples.size(), [&](uint32_t known) {
        return samples[known].context == context &&
               std::ranges::equal(profile_.stack(samples[known]), stack);
      });
  if (position == samples.size()) {
    auto& stored = profile_.stack_frames;
    samples.push_back(
        {static_cast<uint32_t>(stored.size()), static_cast<uint32_t>(stack.size()), 0, context});
    stored.insert(stored.end(), stack.begin(), stack.end());
  }
  samples[position].value += value;
  for (const SampleTiming& timing : timings) indexes_->timings.emplace_back(position, timing);
}

void ProfileBuilder::add(const Profile& other, std::span<const Sample> samples) {
  Importer importer(other, *this);
  std::vector<FrameId> stack;
  for (const Sample& sample : samples) {
    stack.clear();
    for (const FrameId theirs : other.stack(sample)) stack.push_back(importer.frame(theirs));
    add(stack, sample.value, importer.context(sample.context));
  }
}

uint32_t ProfileBuilder::span(const SpanIds& ids) {
  if (profile_.spans.empty() || profile_.spans.back() != ids) profile_.spans.push_back(ids);
  return static_cast<uint32_t>(profile_.spans.size());
}

void ProfileBuilder::add_with_timings(const Profile& other, uint32_t offset_ms) {
  Importer importer(other, *this);
  std::vector<FrameId> stack;
  std::vector<SampleTiming> timings;
  for (const Sample& sample : other.samples) {
    stack.clear();
    for (const FrameId theirs : other.stack(sample)) stack.push_back(importer.frame(theirs));
    timings.clear();
    for (SampleTiming timing : other.timings(sample)) {
      timing.millisecond += offset_ms;
      if (timing.span != 0) timing.span = span(other.spans[timing.span - 1]);
      timings.push_back(timing);
    }
    add(stack, sample.value, importer.context(sample.context), timings);
  }
}

size_t ProfileBuilder::timings() const {
  return indexes_->timings.size();
}

void ProfileBuilder::place_timings() {
  auto timings = std::exchange(indexes_->timings, {});
  std::ranges::sort(timings);
  auto& placed = profile_.sample_timings;
  placed.reserve(timings.size());
  for (const auto& [position, timing] : timings) {
    Sample& sample = profile_.samples[position];
    if (sample.timings++ == 0) sample.first_timing = static_cast<uint32_t>(placed.size());
    placed.push_back(timing);
  }
}

Profile ProfileBuilder::take_samples() {
  place_timings();
  Profile taken{.stack_frames = std::exchange(profile_.stack_frames, {}),
                .samples = std::exchange(profile_.samples, {}),
                .sample_timings = std::exchange(profile_.sample_timings, {}),
                .spans = std::exchange(profile_.spans, {})};
  indexes_->samples = {};
  auto& strings = indexes_->copied_strings;
  auto& frames = indexes_->copied_frames;
  strings.resize(profile_.strings.size(), not_copied);
  frames.resize(profile_.frames.size(), not_copied);
  std::vector<StringId> used_strings;
  const auto copy_string = [&](StringId id) -> StringId {
    if (id != 0 && strings[id] == not_copied) {
      strings[id] = static_cast<StringId>(taken.strings.size());
      used_strings.push_back(id);
      taken.strings.push_back(profile_.strings[id]);
    }
    return id == 0 ? 0 : strings[id];
  };
  std::vector<FrameId> used_frames;
  for (FrameId& id : taken.stack_frames) {
    if (frames[id] == not_copied) {
      frames[id] = static_cast<FrameId>(used_frames.size());
      used_frames.push_back(id);
    }
    id = frames[id];
  }
  taken.frames.reserve(used_frames.size());
  for (const FrameId id : used_frames) {
    taken.frames.push_back(profile_.frames[id].with_texts(copy_string));
    frames[id] = not_copied;
  }
  tsl::robin_map<LabelSetId, LabelSetId> label_sets;
  for (Sample& sample : taken.samples) {
    LabelSetId& labels = sample.context.labels;
    if (labels == 0) continue;
    const auto [copy, is_new] = label_sets.try_emplace(labels, taken.label_sets.size());
    if (is_new) {
      for (auto& [key, value] : taken.label_sets.emplace_back(profile_.label_sets[labels])) {
        key = copy_string(key);
        value = copy_string(value);
      }
    }
    labels = copy->second;
  }
  for (const StringId id : used_strings) strings[id] = not_copied;
  return taken;
}

Profile ProfileBuilder::finish() && {
  place_timings();
  return std::move(profile_);
}

}  // namespace wick
