// Where in the source a profile's time goes: each function's package and hot lines. Any thread.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "query/analysis.hpp"

namespace wick::query {

inline constexpr size_t max_hot_lines = 10;

// From the table by line. By function; the largest total first. Frames with neither file nor line
// are left out.
using HotLines = std::map<std::string, std::vector<TopRow>, std::less<>>;

HotLines hot_lines(std::vector<TopRow> rows);

// A guess from how each language spells its frames; empty where there is none. For C, the release
// or else the directory that the source file is in.
std::string package_of(std::string_view name, std::string_view file);

// One for each of the tree's sites.
std::vector<std::string> packages_of(const FlameTree& tree);

}  // namespace wick::query
