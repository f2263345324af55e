// Reads a selection's stacks from Pyroscope in the cheapest form that serves its view: whole if
// they are few, as trees of calls if they are many and functions will do, and otherwise in slices.
// One thread.
#pragma once

#include "pyroscope/querier.hpp"
#include "query/programs.hpp"
#include "query/source.hpp"

namespace wick::query {

struct StackQuery {
  std::string type_id;
  std::string unit;  // empty: the one that the server gives
  std::vector<pyroscope::Scope> scopes;
};

// The sum of the queries; nothing if it is empty.
[[nodiscard]] Result<std::optional<Selected>> read_stacks(pyroscope::Querier& querier,
                                                          const Selector& selector,
                                                          std::span<const StackQuery> queries,
                                                          const pyroscope::Volume& volume,
                                                          const Programs& programs);

}  // namespace wick::query
