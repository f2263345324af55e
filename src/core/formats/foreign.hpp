// Names the files of other tools, for the message that refuses them. Any thread.
#pragma once

#include <optional>
#include <string_view>

namespace wick::formats {

// How much of a file's start is looked at.
inline constexpr size_t foreign_head_bytes = 16 << 10;

// "a perf.data file; convert it with ...". It guesses, so ask only about what could not be read.
std::optional<std::string_view> describe_foreign(std::string_view head);

}  // namespace wick::formats
