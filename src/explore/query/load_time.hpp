// The time that a load is averaged over, which every answer takes from here. It is the part of the
// range in which the service was there to be sampled; docs/reference/queries.md#load gives the
// rules. One thread.
#pragma once

#include "query/runs.hpp"

namespace wick::query {

class LoadTimes {
 public:
  // For the groups of a selection that `keys` tell apart. Its sums are grouped by `more_keys` too.
  // The source outlives it.
  [[nodiscard]] static Result<LoadTimes> read(const ProfileSource& source, const Selector& selector,
                                              const std::vector<std::string>& keys = {},
                                              const std::vector<std::string>& more_keys = {});

  const Sums& sums() const { return own_.sums(); }

  // In order, and the same as if the group had been selected alone. With no group, of them all.
  [[nodiscard]] Result<std::vector<Stretch>> of(const std::optional<Labels>& group = {});

 private:
  LoadTimes(const ProfileSource& source, Selector selector, std::vector<std::string> keys,
            RunFinder own)
      : source_(source),
        selector_(std::move(selector)),
        keys_(std::move(keys)),
        own_(std::move(own)) {}

  Selector of_hosts() const;
  Result<RunFinder*> hosts();
  Result<bool> is_job(const Runs& own);
  Result<std::vector<Stretch>> collected(const Runs& own, const std::set<Labels>& groups);
  Result<Duration> lone_window(const Runs& runs);

  const ProfileSource& source_;
  Selector selector_;
  std::vector<std::string> keys_;
  RunFinder own_;
  std::optional<RunFinder> hosts_;  // of every service, read only if a group has pauses
  std::map<std::set<Labels>, Runs> runs_of_hosts_;
  std::map<std::set<Labels>, Duration> lone_windows_;
};

// Of the selector's parts, if it has any. Not for a file or a level.
[[nodiscard]] Result<std::vector<Stretch>> load_time(const ProfileSource& source,
                                                     const Selector& selector);

}  // namespace wick::query
