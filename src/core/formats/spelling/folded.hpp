// The name of code that a compiler or linker has given to several functions. Any thread.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>

namespace wick::formats::spelling {

inline constexpr std::string_view folded_ending = " [identical code]";

// "decrypt|encrypt [identical code]". Of many, it gives the first and the number of the rest.
inline std::string folded_name(std::span<const std::string> functions) {
  constexpr size_t most_listed = 3;
  const auto listed = functions.first(std::min(functions.size(), most_listed));
  const size_t rest = functions.size() - listed.size();
  return fmt::format("{}{}{}", fmt::join(listed, "|"),
                     rest == 0 ? "" : fmt::format("|{} more", rest), folded_ending);
}

inline bool is_folded(std::string_view name) {
  return name.ends_with(folded_ending);
}

}  // namespace wick::formats::spelling
