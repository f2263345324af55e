// Reads the stacks of a selection of history. Any thread. Few stacks are merged whole, and many are
// condensed for the selector's view, if it has one.
#pragma once

#include "history/reader.hpp"
#include "query/source.hpp"

namespace wick::query {

struct HistoryStacks {
  history::ReadReport report;
  std::optional<Selected> selected;  // absent if there are no samples
};

[[nodiscard]] Result<HistoryStacks> read_stacks(const history::Selection& selection,
                                                const Selector& selector);

}  // namespace wick::query
