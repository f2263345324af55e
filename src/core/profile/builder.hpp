// Builds a Profile: repairs and interns strings and frames, and sums equal stacks. One thread.
// Its size follows its input, which the caller bounds.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "wick/profile.hpp"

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
  FrameId frame(std::string_view name, std::string_view file = {}, uint32_t line = 0);

  // `stack` runs from the root to the leaf.
  void add(std::span<const FrameId> stack, int64_t value);

  // Adds some or all samples of another profile.
  void add(const Profile& other, std::span<const Sample> samples);
  void add(const Profile& other) { add(other, other.samples); }

  const Profile& profile() const { return profile_; }

  // A profile of the samples so far, with only the frames that they use. The builder keeps its
  // frames and their ids, and goes on with no samples.
  Profile take_samples();

  // The caller fills in the labels, value type and times.
  Profile finish() &&;

 private:
  struct Indexes;

  Profile profile_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace wick
