#include "query/filter.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "formats/spelling/origin.hpp"
#include "profile/builder.hpp"
#include "profile/markers.hpp"

namespace wick::query {
namespace {

constexpr size_t max_pattern_bytes = 4096;
constexpr int64_t max_compiled_bytes = 1 << 20;
constexpr int max_pattern_steps = 5000;

Result<std::shared_ptr<const RE2>> compile_pattern(std::string_view flag, const std::string& text) {
  if (text.empty()) return nullptr;
  if (text.size() > max_pattern_bytes) {
    return fail(ErrorKind::Invalid, "{} is longer than {} bytes", flag, max_pattern_bytes);
  }
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(max_compiled_bytes);
  auto pattern = std::make_shared<const RE2>(text, options);
  if (pattern->ok() && pattern->ProgramSize() <= max_pattern_steps) return pattern;
  if (pattern->ok() || pattern->error_code() == RE2::ErrorPatternTooLarge) {
    return fail(ErrorKind::Invalid, "{} is too costly to match; repeat less", flag);
  }
  return fail(ErrorKind::Invalid,
              "{} is not a regular expression ({}); to match it as text, use {}", flag,
              pattern->error(), RE2::QuoteMeta(text));
}

enum Mark : uint8_t { Focused = 1, InPath = 2, InPackage = 4, Hidden = 8 };

}  // namespace

Result<StackFilter> StackFilter::compile(const FilterPatterns& patterns) {
  StackFilter filter;
  filter.focus_ = TRY(compile_pattern("--focus", patterns.focus));
  filter.hide_ = TRY(compile_pattern("--hide", patterns.hide));
  filter.path_ = TRY(compile_pattern("--path", patterns.path));
  filter.package_ = patterns.package;
  filter.hide_idle_ = patterns.hide_idle;
  return filter;
}

uint8_t StackFilter::marks(const FrameText& frame) const {
  const auto matches = [](const std::shared_ptr<const RE2>& pattern, std::string_view text) {
    return pattern && RE2::PartialMatch({text.data(), text.size()}, *pattern);
  };
  return (matches(focus_, frame.name) ? Focused : 0) | (matches(path_, frame.file) ? InPath : 0) |
         (!package_.empty() && formats::spelling::is_in_package(frame, package_) ? InPackage : 0) |
         (matches(hide_, frame.name) || (hide_idle_ && frame == idle_marker) ? Hidden : 0);
}

bool StackFilter::keeps(uint8_t marks) const {
  return marks ==
         ((focus_ ? Focused : 0) | (path_ ? InPath : 0) | (package_.empty() ? 0 : InPackage));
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
  Importer importer(profile, builder);
  std::vector<FrameId> stack;
  for (const Sample& sample : profile.samples) {
    stack.clear();
    for (const FrameId frame : profile.stack(sample)) stack.push_back(importer.frame(frame));
    builder.add(stack, sample.value, importer.context(sample.context), profile.timings(sample));
  }
  Profile kept = std::move(builder).finish();
  kept.labels = std::move(profile.labels);
  kept.value_type = std::move(profile.value_type);
  kept.start = profile.start;
  kept.duration = profile.duration;
  profile = std::move(kept);
}

}  // namespace wick::query
