#include "query/filter.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "profile/builder.hpp"

namespace wick::query {
namespace {

constexpr size_t max_pattern_bytes = 4096;

Result<std::shared_ptr<const RE2>> compile_pattern(std::string_view flag, const std::string& text) {
  if (text.empty()) return nullptr;
  if (text.size() > max_pattern_bytes) {
    return fail(ErrorKind::Invalid, "{} is longer than {} bytes", flag, max_pattern_bytes);
  }
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  if (pattern->ok()) return pattern;
  return fail(ErrorKind::Invalid,
              "{} is not a regular expression ({}); to match it as text, use {}", flag,
              pattern->error(), RE2::QuoteMeta(text));
}

// Removes the samples for which passing through a match is not `wanted`.
void keep_stacks(Profile& profile, const RE2& pattern, bool wanted) {
  std::vector<bool> matches;
  matches.reserve(profile.strings.size());
  for (const std::string& text : profile.strings) {
    matches.push_back(RE2::PartialMatch(text, pattern));
  }
  std::erase_if(profile.samples, [&](const Sample& sample) {
    const auto is_match = [&](FrameId frame) -> bool {
      return matches[profile.frames[frame].name];
    };
    return std::ranges::any_of(profile.stack(sample), is_match) != wanted;
  });
}

}  // namespace

Result<StackFilter> StackFilter::compile(const std::string& focus, const std::string& hide) {
  StackFilter filter;
  filter.focus_ = TRY(compile_pattern("--focus", focus));
  filter.hide_ = TRY(compile_pattern("--hide", hide));
  return filter;
}

void StackFilter::apply(Profile& profile) const {
  const size_t before = profile.samples.size();
  if (focus_) keep_stacks(profile, *focus_, true);
  if (hide_) keep_stacks(profile, *hide_, false);
  if (profile.samples.size() == before) return;
  ProfileBuilder builder;
  builder.add(profile);
  Profile kept = std::move(builder).finish();
  profile.strings = std::move(kept.strings);
  profile.frames = std::move(kept.frames);
  profile.stack_frames = std::move(kept.stack_frames);
  profile.samples = std::move(kept.samples);
}

}  // namespace wick::query
