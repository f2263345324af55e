// Decides which functions are one, and gives each a name that no other has. Any thread.
#pragma once

#include "query/functions/index.hpp"

namespace wick::query {

// For each function, the one that stands for all that are the same. Only within one version does a
// start line tell two of one name apart, because code moves between versions.
std::vector<FunctionId> find_same(std::span<const Function> functions, bool is_one_version);

// A name for each of these different functions, with as much of its path as tells it apart.
std::vector<std::string> distinct_names(std::span<const Function* const> functions);

// Whether the pattern matches the frame's name, or one that distinct_names could give it.
bool matches_name(const Pattern& pattern, const FrameText& frame);

}  // namespace wick::query
