// The table of functions as RFC 4180 text that a spreadsheet opens safely. Any thread.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/analysis.hpp"

namespace wick::render {

// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_cell(std::string_view text);

// Shares are of `total`.
std::string csv_table(std::span<const query::TopRow> rows, int64_t total, std::string_view unit,
                      int64_t scale = 1);

}  // namespace wick::render
