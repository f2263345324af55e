// The windows of `wick record` as one profile of one type. One thread. Past 256 MiB of stacks, or 4
// Mi of them, samples keep only their process name.
#pragma once

#include <optional>

#include "base/result.hpp"
#include "base/time.hpp"
#include "profile/types.hpp"
#include "query/gaps.hpp"
#include "query/merger.hpp"

namespace wick::cli {

class Recording {
 public:
  explicit Recording(ProfileType type) : facts_(facts_of(type)), gaps_({}, type) {}

  // A level's snapshot replaces the one before, unless it is empty, as after the program's end.
  void add(const Window& window);

  const query::Gaps& gaps() const { return gaps_; }

  // With the labels that all its series share. An empty one is a NoData error that says why.
  [[nodiscard]] Result<Profile> finish();

 private:
  void merge(const Profile& profile);

  TypeFacts facts_;
  query::Gaps gaps_;
  query::Merger merger_;
  std::optional<WallTime> start_;
  Duration duration_{};
};

}  // namespace wick::cli
