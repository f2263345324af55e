// Builds a Profile: repairs and interns strings, frames and label sets, and sums equal samples.
// One thread. Its size follows its input, which the caller bounds.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "profile/profile.hpp"

namespace wick {

class ProfileBuilder {
 public:
  ProfileBuilder();
  ProfileBuilder(ProfileBuilder&&) noexcept;
  ProfileBuilder& operator=(ProfileBuilder&&) noexcept;
  ~ProfileBuilder();

  // Room for this many frames in all, and as many strings. It spares the indexes their growing.
  void reserve(size_t frames);

  StringId string(std::string_view text);
  FrameId frame(const Frame& frame);
  FrameId frame(const FrameText& frame);
  FrameId frame(std::string_view name, std::string_view file = {}, uint32_t line = 0);
  LabelSetId label_set(const LabelSet& labels);
  LabelSetId label_set(const Labels& labels);

  // For SampleTiming::span. Only equal ids in a row share one.
  uint32_t span(const SpanIds& ids);

  // `stack` runs from the root to the leaf. `timings` say when parts of `value` were taken.
  void add(std::span<const FrameId> stack, int64_t value, SampleContext context = {},
           std::span<const SampleTiming> timings = {});

  // Adds some or all samples of another profile. Their timings count from that profile's start,
  // and so are left out.
  void add(const Profile& other, std::span<const Sample> samples);
  void add(const Profile& other) { add(other, other.samples); }

  // With its timings, which then lie `offset_ms` later.
  void add_with_timings(const Profile& other, uint32_t offset_ms = 0);
  size_t timings() const;

  // Without timings, until it is taken or finished.
  const Profile& profile() const { return profile_; }

  // A profile of the samples so far, with only the frames and labels that they use. The builder
  // keeps those and their ids, and goes on with no samples.
  Profile take_samples();

  // The caller fills in the labels, value type and times.
  Profile finish() &&;

 private:
  struct Indexes;

  void place_timings();

  Profile profile_;
  std::unique_ptr<Indexes> indexes_;
};

// Copies frames and label sets from a Profile or its Names to a builder, each text only once.
template <typename Source>
class Importer {
 public:
  Importer(const Source& from, ProfileBuilder& to)
      : from_(from),
        to_(to),
        strings_(from.strings.size(), not_copied),
        frames_(from.frames.size(), not_copied),
        label_sets_(from.label_sets.size(), not_copied) {}

  StringId string(StringId theirs) {
    StringId& ours = strings_[theirs];
    if (ours == not_copied) ours = to_.string(from_.strings[theirs]);
    return ours;
  }

  FrameId frame(FrameId theirs) {
    FrameId& ours = frames_[theirs];
    if (ours == not_copied) {
      ours = to_.frame(from_.frames[theirs].with_texts([this](StringId id) { return string(id); }));
    }
    return ours;
  }

  SampleContext context(SampleContext theirs) {
    LabelSetId& ours = label_sets_[theirs.labels];
    if (ours == not_copied) {
      LabelSet labels = from_.label_sets[theirs.labels];
      for (SampleLabel& label : labels) label = {string(label.key), string(label.value)};
      ours = to_.label_set(labels);
    }
    return {theirs.status, ours};
  }

 private:
  static constexpr uint32_t not_copied = UINT32_MAX;

  const Source& from_;
  ProfileBuilder& to_;
  std::vector<StringId> strings_;
  std::vector<FrameId> frames_;
  std::vector<LabelSetId> label_sets_;
};

}  // namespace wick
