#include "query/filter.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "profile/builder.hpp"
#include "profile/types.hpp"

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

// Removes the samples for which passing through a matching frame is not `wanted`.
template <typename Matches>
void keep_stacks(Profile& profile, bool wanted, Matches matches) {
  std::vector<bool> matching;
  matching.reserve(profile.frames.size());
  for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    matching.push_back(matches(profile.name(frame), profile.file(frame)));
  }
  std::erase_if(profile.samples, [&](const Sample& sample) {
    const auto is_match = [&](FrameId frame) -> bool { return matching[frame]; };
    return std::ranges::any_of(profile.stack(sample), is_match) != wanted;
  });
}

// Compiled languages and the JVM put the package first in a name. Python and JavaScript have it
// as a directory or the file's own name.
bool is_in_package(std::string_view package, std::string_view name, std::string_view file) {
  const auto starts_with_package = [&](std::string_view text) {
    return text.starts_with(package) && text.size() > package.size() &&
           std::string_view(".:/+").find(text[package.size()]) != text.npos;
  };
  if (starts_with_package(name.substr(name.starts_with('<') ? 1 : 0))) return true;
  const size_t open = name.rfind(" (");
  if (open == name.npos || !name.ends_with(')')) return false;
  std::string path = "/" + std::string(file.empty() ? name.substr(open + 2) : file);
  std::string wanted = "/" + std::string(package) + "/";
  std::ranges::replace(path, '.', '/');
  std::ranges::replace(wanted, '.', '/');
  return path.find(wanted) != path.npos;
}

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

void StackFilter::apply(Profile& profile) const {
  using Text = const std::string&;
  const size_t before = profile.samples.size();
  const auto named = [](const RE2& pattern) {
    return [&pattern](Text name, Text) { return RE2::PartialMatch(name, pattern); };
  };
  if (focus_) keep_stacks(profile, true, named(*focus_));
  if (hide_) keep_stacks(profile, false, named(*hide_));
  if (hide_idle_) keep_stacks(profile, false, [](Text name, Text) { return name == idle_frame; });
  if (path_) {
    keep_stacks(profile, true, [&](Text, Text file) { return RE2::PartialMatch(file, *path_); });
  }
  if (!package_.empty()) {
    keep_stacks(profile, true,
                [&](Text name, Text file) { return is_in_package(package_, name, file); });
  }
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
