// Reads history for queries: no privileges, no locks and no writes, beside a running agent.
// Any thread. One file's index and at most four parts are in memory at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/abandoned.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "history/part.hpp"
#include "profile/sample_filter.hpp"

namespace wick::history {

// From the start of the oldest window to the end of the newest. There may be gaps.
struct Coverage {
  WallTime from;
  WallTime to;
};

// A test that is not set passes everything.
struct Selection {
  std::string state_dir;
  // Only the windows that overlap [from, to) are looked at.
  WallTime from = WallTime::min();
  WallTime to = WallTime::max();
  std::function<bool(const Series&)> has_series;
  std::function<bool(const ProfileEntry&)> has_profile;
  // If set, sees each gap of those windows, with its window's start.
  std::function<void(const Gap&, WallTime)> on_gap;
  Abandoned is_abandoned;
  SampleFilter filter;  // not for read_index
  std::function<void(const WindowEntry&)> on_window;
};

struct ReadReport {
  std::optional<Coverage> coverage;  // of all history; absent when it is empty
  size_t windows = 0;                // looked at, with or without a selected profile
  size_t damaged = 0;                // files that were skipped, in whole or in part
  std::vector<std::string> damage;   // the file and the fault, for the first ten
};

// The selected profiles of one part, added up.
struct PartSum {
  std::vector<Profile> headings;  // as read_merged gives them, with each total as one sample
  Names names;
  StackTable stacks;
  std::vector<int64_t> values;  // by stack
};

// Each of these goes through the files in the order of writing, and stops at a visitor's failure.
// They fail with Gone when there is no history, and with Invalid when a file has a newer format.

// Reads no stacks. Visits each series once for each file.
[[nodiscard]] Result<ReadReport> read_index(
    const Selection& selection,
    const std::function<Result<>(const Series&, std::span<const ProfileEntry>)>& visit);

// Each window's own profile, with its samples' labels and timings.
[[nodiscard]] Result<ReadReport> read_profiles(const Selection& selection,
                                               const std::function<Result<>(Profile)>& visit);

// For sums. A part is read only if the filter or `needs_part` asks for it, and is otherwise null.
using VisitPart = std::function<Result<>(const Index&, std::span<const ProfileEntry>, const Part*)>;
[[nodiscard]] Result<ReadReport> read_parts(const Selection& selection,
                                            const std::function<bool(const Series&)>& needs_part,
                                            const VisitPart& visit);

// One profile for each series of a part, which lasts from its first window to its last and has no
// timings. Each window's values are multiplied by its `weight`.
[[nodiscard]] Result<ReadReport> read_merged(
    const Selection& selection, const std::function<int64_t(const ProfileEntry&)>& weight,
    const std::function<Result<>(Profile)>& visit);

// Where a part is selected whole, this reads its summary and none of its windows. Another
// thread reads ahead, and calls the selection's functions.
[[nodiscard]] Result<ReadReport> read_sums(const Selection& selection,
                                           const std::function<Result<>(const PartSum&)>& visit);

}  // namespace wick::history
