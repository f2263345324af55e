// A report, and doctor's findings, as JSON. Any thread.
#pragma once

#include <span>

#include "status/report.hpp"

namespace wick::status {

std::string report_json(const Report& report);

// Unknown fields are ignored and missing ones are empty, since the agent may be another version.
[[nodiscard]] Result<Report> parse_report(std::string_view text);

std::string findings_json(std::span<const Finding> findings);

}  // namespace wick::status
