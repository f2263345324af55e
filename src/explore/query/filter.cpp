#include "query/filter.hpp"

#include <algorithm>

#include "formats/spelling/origin.hpp"
#include "profile/builder.hpp"
#include "profile/markers.hpp"
#include "query/functions/names.hpp"
#include "query/heading.hpp"

namespace wick::query {
namespace {

enum Mark : uint8_t { Focused = 1, InPath = 2, InPackage = 4, Hidden = 8 };

}  // namespace

Result<StackFilter> StackFilter::compile(const FilterPatterns& patterns) {
  StackFilter filter;
  filter.focus_ = TRY(Pattern::compile("--focus", patterns.focus));
  filter.hide_ = TRY(Pattern::compile("--hide", patterns.hide));
  filter.path_ = TRY(Pattern::compile("--path", patterns.path));
  filter.package_ = patterns.package;
  filter.hide_idle_ = patterns.hide_idle;
  return filter;
}

uint8_t StackFilter::marks(const FrameText& frame) const {
  return (matches_name(focus_, frame) ? Focused : 0) | (path_.matches(frame.file) ? InPath : 0) |
         (!package_.empty() && formats::spelling::is_in_package(frame, package_) ? InPackage : 0) |
         (matches_name(hide_, frame) || (hide_idle_ && frame == idle_marker) ? Hidden : 0);
}

bool StackFilter::keeps(uint8_t marks) const {
  return marks ==
         ((focus_ ? Focused : 0) | (path_ ? InPath : 0) | (package_.empty() ? 0 : InPackage));
}

std::vector<uint8_t> StackFilter::kept_stacks(const Names& names, const StackTable& stacks) const {
  std::vector<uint8_t> by_frame;
  by_frame.reserve(names.frames.size());
  for (FrameId frame = 0; frame < names.frames.size(); ++frame)
    by_frame.push_back(marks(names.text(frame)));
  std::vector<uint8_t> kept;
  std::vector<uint8_t> path = {0};  // the marks down to each depth
  for (StackId id = 0; id < stacks.size(); ++id) {
    path.resize(stacks.stacks()[id].shared + 1);
    for (const FrameId frame : stacks.own_frames(id)) path.push_back(path.back() | by_frame[frame]);
    kept.push_back(keeps(path.back()) ? 1 : 0);
  }
  return kept;
}

void StackFilter::apply(Profile& profile) const {
  if (keeps_all()) return;
  std::vector<uint8_t> by_frame;
  by_frame.reserve(profile.frames.size());
  for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    by_frame.push_back(marks(profile.text(frame)));
  }
  const auto is_dropped = [&](const Sample& sample) {
    uint8_t all = 0;
    for (const FrameId frame : profile.stack(sample)) all |= by_frame[frame];
    return !keeps(all);
  };
  if (std::erase_if(profile.samples, is_dropped) == 0) return;
  ProfileBuilder builder;
  builder.add_with_timings(profile);
  profile = with_heading(std::move(builder).finish(), profile);
}

}  // namespace wick::query
