// Answers as JSON, the same for --json and the HTTP API. Any thread. Each is one line of ASCII,
// so that no control character reaches a terminal.
#pragma once

#include <string>

#include "query/check.hpp"
#include "query/services.hpp"

namespace wick::render {

// A saved page also holds its answer with `all_frames`.
std::string json_report(const query::Report& report, const query::Report* all_frames = nullptr);
std::string json_diff(const query::Diff& diff, size_t top, const query::Diff* all_frames = nullptr);
std::string json_check(const query::Diff& diff, const query::Check& check, size_t top);
std::string json_timeline(const query::Timeline& timeline);
std::string json_groups(const query::Groups& groups);
std::string json_services(const query::Services& services);
std::string json_catalog(const query::Catalog& catalog);
std::string json_plan(const query::Gate& gate, const std::string& project);
std::string json_error(const Error& error);

}  // namespace wick::render
