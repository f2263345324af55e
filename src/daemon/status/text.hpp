// A report, and findings, for a person. Any thread.
#pragma once

#include <span>

#include "status/report.hpp"
#include "terminal/terminal.hpp"

namespace wick::status {

// Lists at most `top` services.
std::string report_text(const Report& report, size_t top, const Terminal& terminal);

// Each with its fix, wrapped to the terminal.
std::string findings_text(std::span<const Finding> findings, const Terminal& terminal);

}  // namespace wick::status
