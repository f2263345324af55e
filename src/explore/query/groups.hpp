// A total for each value of one label, such as each endpoint's. One thread. Within the limits of
// Sums; with a filter of stacks, a server is asked for 50 values at most.
#pragma once

#include "query/report.hpp"

namespace wick::query {

struct Group {
  std::string value;  // empty for samples without the label
  int64_t total = 0;
};

struct Groups {
  Metadata metadata;
  std::string key;
  std::vector<Group> rows;  // the largest first
};

// As `fetch`, it applies the request's peak and filters. With `is_bare` it leaves out the checks
// and the times that only a table needs, and may be empty.
[[nodiscard]] Result<Groups> make_groups(const ProfileSource& source, const Selector& selector,
                                         const Request& request, const std::string& key,
                                         bool is_bare = false);

// For a key that no sample has. One of Wick's own may well be absent, but another is a mistake.
[[nodiscard]] Result<> check_grouping(const ProfileSource& source, const Selector& selector,
                                      const std::string& key);

}  // namespace wick::query
