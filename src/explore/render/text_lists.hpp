// The list of services and the timeline, for people. Any thread.
#pragma once

#include <string>

#include "query/groups.hpp"
#include "query/services.hpp"
#include "query/timeline.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

std::string text_services(const query::Services& services, const Terminal& terminal);

std::string text_groups(const query::Groups& groups, size_t top, const Terminal& terminal);

// A row of bars for each of the `top` largest series, all on one scale.
std::string text_timeline(const query::Timeline& timeline, size_t top, const Terminal& terminal);

}  // namespace wick::render
