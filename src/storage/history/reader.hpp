// Reads history for queries: no privileges, no locks and no writes, beside a running agent.
// Any thread. One file and one profile are in memory at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/abandoned.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "history/window_file.hpp"

namespace wick::history {

// From the start of the oldest window to the end of the newest. There may be gaps.
struct Coverage {
  WallTime from;
  WallTime to;
};

struct Selection {
  // A window that overlaps [from, to) is read whole.
  WallTime from = WallTime::min();
  WallTime to = WallTime::max();
  // Sees each profile of those windows. Only those it wants are decompressed; unset, all are.
  std::function<bool(const Summary&)> wanted;
  // If set, sees each gap of those windows, with its window's start.
  std::function<void(const Gap&, WallTime)> on_gap;
};

struct ReadReport {
  std::optional<Coverage> coverage;  // of all history; absent when it is empty
  size_t windows = 0;                // read, with or without a wanted profile
  size_t damaged = 0;                // skipped
  std::vector<std::string> damage;   // the file and the fault, for the first ten
};

// Calls `visit` for each wanted profile, in the order of writing. Fails with Gone when `state_dir`
// has no history, and with Invalid when a window in range has a newer format.
[[nodiscard]] Result<ReadReport> read(const std::string& state_dir, const Selection& selection,
                                      const std::function<void(Profile)>& visit,
                                      const Abandoned& is_abandoned = {});

// Opens no window.
[[nodiscard]] Result<std::optional<Coverage>> coverage(const std::string& state_dir);

}  // namespace wick::history
