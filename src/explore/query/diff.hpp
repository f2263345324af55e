// What grew and what shrank between two profiles, and whether sampling alone explains it.
// Any thread.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "query/sides.hpp"
#include "query/verdict/verdict.hpp"

namespace wick::query {

// Cores is Amount for the types that measure time. Usual is the type's own choice.
enum class Measure { Usual, Share, Cores, Amount };

struct DiffSide {
  std::string title;
  Metadata metadata;
  Presence presence;
  std::optional<HotLines> lines;

  // The load per instance that a value of 1 is; 0 where that is not known.
  double unit_load = 0;
  bool has_interpreter = false;

  std::optional<double> load(int64_t value) const;
  std::optional<double> cores(int64_t value) const;  // the load, where that is time on a CPU
};

// One value on both sides.
struct Shift {
  int64_t base = 0;
  int64_t next = 0;
  // By share, the change in percentage points; by amount, in percent of the base's load.
  double points = 0;
  std::optional<double> noise;  // in the same unit; absent where samples cannot be counted

  bool within_noise() const { return noise && std::abs(points) <= *noise; }
};

struct Change {
  Site site;
  Shift self;
  Shift total;
};

struct DiffNode {
  FlameNode base;
  FlameNode next;  // at the same depth and site
  Shift total;
};

struct Diff {
  DiffSide base;
  DiffSide next;
  Measure by = Measure::Share;  // Share or Amount
  std::optional<Deploy> deploy;
  bool is_plain = false;  // a measure was asked for, so the verdict decides nothing
  Verdict verdict;
  std::vector<std::pair<std::string, std::string>> renamed;  // the base's name and the new one
  std::vector<std::string> warnings;  // of the comparison itself; the new side has them too

  Frames frames = Frames::All;
  Order order = Order::Self;
  std::vector<Change> changes;  // of every function, the largest first
  std::vector<Change> callers;  // the same, of what each own function is charged with

  // One tree for both sides, of the nodes that are widest by their two shares together.
  std::vector<Site> sites;
  std::vector<DiffNode> nodes;
  bool pruned = false;
  std::vector<Site> places;  // by function, only the new side's

  // Where the verdict's first function grew, if that is only in some: each with its whole totals.
  std::vector<Change> endpoints;
  std::string group_key;
  std::vector<Change> groups;  // by that label, the largest change first

  std::string load_unit;  // the values' own unit where neither side has a length

  bool knows_noise() const { return base.metadata.samples() && next.metadata.samples(); }
};

// `limit` is the verdict's.
[[nodiscard]] Result<Diff> compare(const Sides& sides, Measure by, const ReportOptions& options,
                                   double limit = default_limit);

}  // namespace wick::query
