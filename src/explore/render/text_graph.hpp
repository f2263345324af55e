// The flame graph as an outline of bars. Any thread. At most 40 rows, none wider than the terminal.
#pragma once

#include <string>

#include "query/analysis.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

std::string text_graph(const query::FlameTree& tree, const Terminal& terminal);

}  // namespace wick::render
