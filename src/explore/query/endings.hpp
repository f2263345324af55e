// The crashes or OOM kills in a range, each with its stack. One thread. A server is asked for the
// stacks of the newest 20.
#pragma once

#include "query/events.hpp"

namespace wick::query {

[[nodiscard]] Result<std::vector<Event>> find_endings(const ProfileSource& source,
                                                      Selector selector, EventKind kind,
                                                      const ReportOptions& options);

// Nothing for a text that is no number.
std::optional<double> limit_in(std::string_view label);

}  // namespace wick::query
