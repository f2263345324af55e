// What the configuration says about labels.
#pragma once

#include <string>
#include <vector>

#include "discovery/rules.hpp"

namespace wick::discovery {

struct Options {
  Labels labels;  // for every process
  Rules rules;
  std::string pod_name;  // of a sidecar's own pod
  std::string pod_namespace;
  std::string host_root;  // empty: Wick's root, and then that of process 1
  std::vector<std::string> container_dirs;
  size_t max_series = 0;  // 0: any number
};

}  // namespace wick::discovery
