// How far back each project's queries may reach. Any thread.
#pragma once

#include <map>
#include <string>

#include "query/error_code.hpp"
#include "query/time_range.hpp"

namespace wick::query {

struct Plan {
  std::string tier = "default";
  Duration retention = std::chrono::days(7);

  WallTime earliest(WallTime now) const { return now - retention; }
  bool allows(const TimeRange& range, WallTime now) const;

  // The error for a range that it does not allow. `project` may be empty.
  Failure refuse(const TimeRange& range, WallTime now, std::string_view project) const;
};

struct Plans {
  Plan standard;  // for every project that is not listed
  std::map<std::string, Plan, std::less<>> by_project;

  const Plan& of(std::string_view project) const;
};

}  // namespace wick::query
