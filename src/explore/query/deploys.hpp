// When a service's code changed, by its label `version`. Any thread. The selector has been
// admitted. Doubtful cases are settled by at most 96 small queries more.
#pragma once

#include "query/source.hpp"

namespace wick::query {

struct Deploy {
  WallTime time;  // of the version's first window
  std::string version;
  std::string previous_version;
};

// The oldest first. They are the same whatever the selector's type.
[[nodiscard]] Result<std::vector<Deploy>> find_deploys(const ProfileSource& source,
                                                       const Selector& selector);

// Why find_deploys found none, and what to do.
Failure explain_no_deploy(const ProfileSource& source, const Selector& selector);

}  // namespace wick::query
