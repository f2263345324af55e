// A flame graph as one SVG image with no script. Any thread. Nodes under a quarter of a pixel wide
// or over 1,000 deep are left out.
#pragma once

#include <string>

#include "query/diff.hpp"

namespace wick::render {

std::string svg_report(const query::Report& report);
std::string svg_diff(const query::Diff& diff);

}  // namespace wick::render
