// Events in words and as JSON. Any thread.
#pragma once

#include "query/events.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

// A stack shows its innermost `frames`.
std::string text_events(const query::Events& events, size_t frames, const Terminal& terminal);
std::string json_events(const query::Events& events);

}  // namespace wick::render
