#include "status/quality.hpp"

#include <algorithm>

namespace wick::status {

bool is_mark(std::string_view frame) {
  return frame == "[truncated]" || frame.starts_with("[incomplete: ");
}

bool is_unnamed(std::string_view frame) {
  if (frame == "[regexp]" || frame == "[frames on the heap]") return false;
  if (frame.starts_with('[') && frame.ends_with(']')) return !is_mark(frame);
  const size_t offset = frame.rfind("+0x");
  return offset != frame.npos &&
         frame.find_first_not_of("0123456789abcdef", offset + 3) == frame.npos;
}

void add_quality(Quality& quality, const Profile& profile) {
  std::vector<bool> unnamed(profile.frames.size());
  for (FrameId frame = 0; frame < unnamed.size(); ++frame) {
    unnamed[frame] = is_unnamed(profile.name(frame));
  }
  for (const Sample& sample : profile.samples) {
    const auto count =
        static_cast<uint64_t>(sample.value / std::max<int64_t>(profile.value_type.period, 1));
    const auto stack = profile.stack(sample);
    const bool marked = stack.size() > 1 && is_mark(profile.name(stack[1]));
    quality.samples += count;
    if (marked) quality.incomplete_samples += count;
    for (size_t i = marked ? 2 : 1; i < stack.size(); ++i) {
      quality.frames += count;
      if (unnamed[stack[i]]) quality.unnamed_frames += count;
    }
  }
}

}  // namespace wick::status
