// Figures as people read them, and the lines that every text view starts and ends with. Any thread.
#pragma once

#include <string>
#include <vector>

#include "query/report.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

std::string rounded_duration(Duration duration);
std::string amount(int64_t value, const query::Metadata& metadata);

// A load, or any other figure, in one of the units that Metadata names. The second leaves out a
// unit that is only a word, for a column that has it as a title.
std::string quantity(double value, std::string_view unit);
std::string bare_quantity(double value, std::string_view unit);

// "SERVICE · profile · FROM → TO", where `view` is "profile".
std::string heading(const query::Metadata& metadata, const Terminal& terminal,
                    std::string_view untitled, std::string_view view);

// The plan, or the source where there is none.
std::vector<std::string> plan_parts(const query::Metadata& metadata);

// The plan, the window, the total and the load.
std::string footer(const query::Metadata& metadata, const Terminal& terminal);

// "file:line", with the file's directories left out on a terminal.
std::string place_label(const Terminal& terminal, const query::Site& site);

// "name", or "name file:line".
std::string site_label(const Terminal& terminal, const query::Site& site);

}  // namespace wick::render
