// The strings, frames and label sets of a Profile, with the strings left where they were read.
// They may repeat or be invalid UTF-8, which a ProfileBuilder mends. Plain data.
#pragma once

#include <memory>

#include "profile/profile.hpp"

namespace wick {

struct Names {
  std::vector<std::string_view> strings;
  std::vector<Frame> frames;
  std::vector<LabelSet> label_sets = {LabelSet()};
  std::shared_ptr<const void> storage;  // of the strings

  static Names of(Profile profile) {
    const auto strings = std::make_shared<std::vector<std::string>>(std::move(profile.strings));
    return {{strings->begin(), strings->end()},
            std::move(profile.frames),
            std::move(profile.label_sets),
            strings};
  }

  // `profile` outlives it.
  static Names view_of(const Profile& profile) {
    return {{profile.strings.begin(), profile.strings.end()}, profile.frames, profile.label_sets};
  }

  FrameText text(FrameId frame) const {
    return frames[frame].with_texts([this](StringId id) { return strings[id]; });
  }
};

}  // namespace wick
