// The two views of a profile: the table of functions and the tree of calls. Any thread. Neither
// recurses, so a stack's depth costs no call stack.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "formats/spelling/ownership.hpp"
#include "profile/profile.hpp"

namespace wick::query {

using formats::spelling::Origin;

// What counts as the same frame: an equal name, or an equal name, file and line.
enum class Detail { Functions, Lines };

// A function, or one of its lines. By function, the file and line are empty.
struct Site {
  std::string name;
  std::string file;
  uint32_t line = 0;
  // These describe it, and do not tell two apart.
  FrameKind kind = FrameKind::Native;
  bool is_unnamed = false;
  Origin origin = Origin::None;
  std::string service;  // with most of a row, where the source kept services apart

  static Site of(const FrameText& frame, Detail detail);
  FrameText text() const {
    return {.name = name, .file = file, .line = line, .kind = kind, .is_unnamed = is_unnamed};
  }

  auto operator<=>(const Site& other) const {
    return std::tie(name, file, line) <=> std::tie(other.name, other.file, other.line);
  }
  bool operator==(const Site& other) const { return std::is_eq(*this <=> other); }
};

// Of a site whose frames differ in kind, whichever comes first. A function prevails over a process
// of its name.
FrameKind prevailing_kind(FrameKind one, FrameKind other);

struct TopRow {
  Site site;
  int64_t self = 0;
  int64_t total = 0;  // a stack counts once, however often it passes through
};

// The first `limit` rows by self value, then by name, as pprof orders them.
std::vector<TopRow> top_table(const Profile& profile, Detail detail, size_t limit = SIZE_MAX);

struct FlameNode {
  uint32_t depth = 0;
  uint32_t site = 0;  // into FlameTree::sites
  int64_t self = 0;
  int64_t total = 0;   // less self and the children's totals: what was left out below
  uint32_t place = 0;  // into FlameTree::places: the line that most of the total passes through
};

struct FlameTree {
  std::vector<Site> sites;
  // Each node, then its children from the widest. The first is the root, named "total".
  std::vector<FlameNode> nodes;
  bool pruned = false;
  std::vector<Site> places = {{}};  // with no names. The first is for "not known".
};

// The `max_nodes` widest nodes. The rest of the tree is never built. A frame with no name stands
// for callees that were left out earlier.
FlameTree flame_tree(const Profile& profile, Detail detail, size_t max_nodes);

}  // namespace wick::query
