// A report, and findings, for a person. Any thread.
#pragma once

#include <span>

#include "render/terminal.hpp"
#include "status/report.hpp"

namespace wick::status {

// Lists at most `top` services.
std::string report_text(const Report& report, size_t top, const render::Terminal& terminal);

// Each with its fix, wrapped to the terminal.
std::string findings_text(std::span<const Finding> findings, const render::Terminal& terminal);

}  // namespace wick::status
