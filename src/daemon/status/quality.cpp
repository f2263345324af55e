#include "status/quality.hpp"

#include <algorithm>
#include <ranges>

namespace wick::status {

void add_quality(Quality& quality, const Profile& profile) {
  for (const Sample& sample : profile.samples) {
    const auto count =
        static_cast<uint64_t>(sample.value / std::max<int64_t>(profile.value_type.period, 1));
    const bool is_marked = sample.context.status != WalkStatus::Whole;
    quality.samples += count;
    if (is_marked) quality.incomplete_samples += count;
    // The process's name and the marker are no code.
    for (const FrameId frame : profile.stack(sample) | std::views::drop(is_marked ? 2 : 1)) {
      quality.frames += count;
      if (profile.frames[frame].is_unnamed) quality.unnamed_frames += count;
    }
  }
}

}  // namespace wick::status
