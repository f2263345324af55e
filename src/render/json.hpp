// Answers as JSON, the same for --json and the HTTP API. Any thread. Each is one line of ASCII,
// so that no control character reaches a terminal.
#pragma once

#include <string>

#include "query/problem.hpp"
#include "query/report.hpp"

namespace wick::render {

std::string json_report(const query::Report& report);
std::string json_problem(const query::Problem& problem);

}  // namespace wick::render
