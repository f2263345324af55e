// Chooses which files of history become a block next. Any thread.
//
// Windows are merged twice: soon into short blocks, so that a query opens few files, and those into
// long ones, which repeat fewer names and stacks. A block is pruned or lost whole, so it stays a
// small part of history.
#pragma once

#include <span>
#include <vector>

#include "history/file_name.hpp"

namespace wick::history {

struct Limits {
  uint64_t max_bytes = uint64_t{256} << 20;  // on disk; the newest file always stays
  Duration max_age = std::chrono::hours(24);
  uint64_t max_memory_bytes = uint64_t{8} << 20;  // while the disk takes no writes
};

struct StoredFile {
  FileName name;
  uint64_t size = 0;
  bool is_due = false;  // it is about to be sent, which costs less from a file of its own
  bool is_unreadable = false;
};

// `files` are in the order of writing. Empty if nothing is worth merging yet.
std::vector<FileName> plan_merge(std::span<const StoredFile> files, const Limits& limits);

}  // namespace wick::history
