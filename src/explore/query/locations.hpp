// Where in the source a profile's time goes: each function's package and hot lines. Any thread.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/analysis.hpp"

namespace wick::query {

inline constexpr size_t max_hot_lines = 10;

// From the table by line. By function: the five with most self, and more by total, with the largest
// total first. Frames with neither file nor line are left out.
using HotLines = std::map<std::string, std::vector<TopRow>, std::less<>>;

HotLines hot_lines(const std::vector<TopRow>& rows);

// One for each of the tree's sites; empty where there is none.
std::vector<std::string> packages_of(const FlameTree& tree);

}  // namespace wick::query
