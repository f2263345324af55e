// A server's call tree has only names. This gives them the files that some of the same samples
// show. One thread. Its size follows its input, which the caller bounds.
#pragma once

#include <map>
#include <set>

#include "pyroscope/call_tree.hpp"
#include "query/tables.hpp"

namespace wick::query {

class TreeFrames {
 public:
  // `some` outlives it.
  explicit TreeFrames(const Profile& some);

  // A frame for each of the tree's names.
  Names names_of(const pyroscope::CallTree& tree) const;

  // Whether a frame that is left with no path only lacks it for being too rare.
  bool needs_paths() const;

 private:
  const Profile& some_;
  std::set<std::string_view> processes_;
  tsl::robin_map<std::string_view, FrameId> by_name_;
  tsl::robin_map<std::string_view, FrameId> by_script_;
};

// A stack for each node.
StackTable stacks_of(const pyroscope::CallTree& tree);

// Whether a tree would join different functions that matter, because they have one name.
// `some` is by service.
bool has_namesakes(const std::map<std::string, Profile>& some, const ReportOptions& options);

}  // namespace wick::query
