// Writes the windows of neighbouring files again as one block. Any thread, one at a time for a
// folder. It holds the block's index and one part.
#pragma once

#include <optional>
#include <span>

#include "base/abandoned.hpp"
#include "history/folder.hpp"

namespace wick::history {

// The block is whole or absent after a crash, and the sources stay. A failure that is the fault of
// one of them leaves that one's name in `culprit`.
[[nodiscard]] Result<FileName> merge_files(const Folder& folder, std::span<const FileName> sources,
                                           const Abandoned& is_abandoned,
                                           std::optional<FileName>& culprit);

}  // namespace wick::history
