// What has samples in a range. Any thread.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "query/report.hpp"

namespace wick::query {

struct ServiceRow {
  std::string name;
  std::string project;
  int64_t total = 0;
  Duration load_time{};
  size_t instances = 0;
  std::set<std::string> versions;
  std::vector<TypeName> types;  // in the order of --type's help
};

struct Services {
  Metadata metadata;
  std::vector<ServiceRow> rows;  // the largest first
};

// The selector has been admitted. With no type it lists the services that have any, by their CPU.
[[nodiscard]] Result<Services> list_services(const ProfileSource& source, const Selector& selector);

}  // namespace wick::query
