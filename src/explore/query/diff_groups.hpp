// Compares two sides by the values of a label. One thread.
#pragma once

#include "query/diff.hpp"

namespace wick::query {

[[nodiscard]] Result<> add_groups(Diff& diff, const Sides& sides, const std::string& key);

// For a regression. What cannot be found out is left out.
void add_endpoints(Diff& diff, const Sides& sides);

}  // namespace wick::query
