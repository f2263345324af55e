// The name of a history file, which lets a reader skip it unopened. Plain data.
//
//   SEQUENCE_START_DURATION.window    one window
//   FIRST-LAST_START_DURATION.block   all the windows from one sequence number to another
//
// The sequence gives the order of writing, whatever the clock did. Times are in nanoseconds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace wick::history {

struct FileName {
  uint64_t sequence = 0;  // of its first window
  WallTime start;
  Duration duration{};
  uint64_t windows = 1;

  static std::optional<FileName> parse(std::string_view text);
  std::string text() const;

  uint64_t next_sequence() const { return sequence + windows; }
  WallTime end() const { return start + duration; }
  bool is_block() const { return windows > 1; }

  // Whether the other's windows are all among its own.
  bool holds(const FileName& other) const {
    return sequence <= other.sequence && other.next_sequence() <= next_sequence() &&
           start <= other.start && other.end() <= end();
  }

  // The name of a block of these windows and those of `next`, which follow them.
  FileName joined_with(const FileName& next) const;

  bool operator==(const FileName&) const = default;
};

// The order of writing, with a block before the files that it was merged from.
bool is_written_before(const FileName& one, const FileName& other);

// `names` in that order, less those that a block among them holds.
std::vector<FileName> without_merged(std::vector<FileName> names);

}  // namespace wick::history
