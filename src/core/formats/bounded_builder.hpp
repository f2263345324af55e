// A ProfileBuilder for untrusted input: it refuses what passes the limits in common.hpp, and a
// total that would overflow, and infers what the input does not say. For readers. One thread.
#pragma once

#include <vector>

#include "base/result.hpp"
#include "base/text.hpp"
#include "formats/common.hpp"
#include "formats/spelling.hpp"
#include "profile/builder.hpp"

namespace wick::formats {

class BoundedBuilder {
 public:
  StringId string(std::string_view text) { return builder_.string(cut_utf8(text, max_name_bytes)); }
  FrameId frame(const Frame& frame) { return builder_.frame(frame); }
  FrameId frame(std::string_view name) { return builder_.frame(Frame{string(name)}); }
  uint32_t span(const SpanIds& ids) { return builder_.span(ids); }
  LabelSetId label_set(const LabelSet& labels) { return builder_.label_set(labels); }

  [[nodiscard]] Result<> add(std::span<const FrameId> stack, int64_t value, LabelSetId labels = 0,
                             std::span<const SampleTiming> timings = {}) {
    if (stack.size() > max_stack_depth) {
      return fail(ErrorKind::Invalid, "a stack is deeper than the limit of {} frames",
                  max_stack_depth);
    }
    if (__builtin_add_overflow(total_, value, &total_)) {
      return fail(ErrorKind::Invalid, "the values add up to more than 2^63");
    }
    frames_read_ += stack.size();
    if (frames_read_ > max_total_frames) {
      return fail(ErrorKind::Invalid, "more than the limit of {} frames", max_total_frames);
    }
    if (value > 0 && stack.empty())
      builder_.add(std::vector{frame(unknown_frame)}, value, {.labels = labels});
    if (value > 0 && !stack.empty()) builder_.add(stack, value, {.labels = labels}, timings);
    if (builder_.timings() > 2 * max_timings)
      return fail(ErrorKind::Invalid, "more than the limit of {} timings", 2 * max_timings);
    const Profile& built = builder_.profile();
    if (built.samples.size() > max_table_entries || built.frames.size() > max_table_entries) {
      return fail(ErrorKind::Invalid, "more than the limit of {} distinct stacks or frames",
                  max_table_entries);
    }
    return {};
  }

  Profile finish() && {
    Profile profile = std::move(builder_).finish();
    infer_from_spelling(profile);
    return profile;
  }

 private:
  ProfileBuilder builder_;
  int64_t total_ = 0;
  size_t frames_read_ = 0;
};

}  // namespace wick::formats
