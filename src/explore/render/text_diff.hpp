// A comparison, and a check's verdict, for people. Any thread.
#pragma once

#include <string>

#include "query/check.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

// What is compared: a title and a line for each side.
std::string diff_heading(const query::Diff& diff, std::string_view view, const Terminal& terminal);

std::string text_diff(const query::Diff& diff, size_t top, const Terminal& terminal);
std::string text_check(const query::Diff& diff, const query::Check& check, size_t top,
                       const Terminal& terminal);

}  // namespace wick::render
