// A report for people: heading, graph, table and footer. Any thread.
#pragma once

#include <string>

#include "query/report.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

// The graph is drawn only on a terminal. `untitled` heads a report that names no service.
std::string text_report(const query::Report& report, const Terminal& terminal,
                        std::string_view untitled);

}  // namespace wick::render
