// One span's samples from Pyroscope, which gives them by function. One thread.
#pragma once

#include "pyroscope/querier.hpp"
#include "query/source.hpp"

namespace wick::query {

// Why the server cannot answer by an id among those labels.
Failure refuse_ids();

[[nodiscard]] Result<Selected> read_span(pyroscope::Querier& querier, const Selector& selector,
                                         const std::set<std::string>& type_ids);

}  // namespace wick::query
