#include "query/pattern.hpp"

#include <re2/re2.h>

namespace wick::query {
namespace {

constexpr size_t max_pattern_bytes = 4096;
constexpr int64_t max_compiled_bytes = 1 << 20;
constexpr int max_pattern_steps = 5000;

}  // namespace

Result<Pattern> Pattern::compile(std::string_view flag, const std::string& text) {
  Pattern pattern;
  if (text.empty()) return pattern;
  if (text.size() > max_pattern_bytes) {
    return fail(ErrorKind::Invalid, "{} is longer than {} bytes", flag, max_pattern_bytes);
  }
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(max_compiled_bytes);
  const RE2& compiled = *(pattern.compiled_ = std::make_shared<const RE2>(text, options));
  if (compiled.ok() && compiled.ProgramSize() <= max_pattern_steps) return pattern;
  if (compiled.ok() || compiled.error_code() == RE2::ErrorPatternTooLarge) {
    return fail(ErrorKind::Invalid, "{} is too costly to match; repeat less", flag);
  }
  return fail(ErrorKind::Invalid,
              "{} is not a regular expression ({}); to match it as text, use {}", flag,
              compiled.error(), RE2::QuoteMeta(text));
}

std::string_view Pattern::text() const {
  return compiled_ ? compiled_->pattern() : std::string_view();
}

bool Pattern::matches(std::string_view text) const {
  return compiled_ && RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

}  // namespace wick::query
