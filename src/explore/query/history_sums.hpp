// Sums over time from history: from its index where that will do, and otherwise from its samples.
// One thread.
#pragma once

#include "history/reader.hpp"
#include "query/source.hpp"

namespace wick::query {

[[nodiscard]] Result<history::ReadReport> sum_history(const history::Selection& selection,
                                                      const Selector& selector, Duration step,
                                                      const std::vector<std::string>& keys,
                                                      Sums& sums);

}  // namespace wick::query
