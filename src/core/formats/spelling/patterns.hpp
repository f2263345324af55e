// RE2 on string views. For the adapter's own files. Any thread.
#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>

namespace wick::formats::spelling {

inline bool has_match(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

// Empty where there is no match.
inline std::string first_group(std::string_view text, const RE2& pattern) {
  std::string group;
  RE2::PartialMatch({text.data(), text.size()}, pattern, &group);
  return group;
}

}  // namespace wick::formats::spelling
