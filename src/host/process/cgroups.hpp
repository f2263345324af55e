// Control groups, in version 1, version 2 or both.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace wick::process {

struct Cgroup {
  uint32_t hierarchy = 0;  // as numbered in /proc/self/cgroup, where version 2 is 0
  uint64_t id = 0;

  bool operator==(const Cgroup&) const = default;
};

// `path` is a directory of a cgroup file system, or a path as /proc/PID/cgroup shows it.
[[nodiscard]] Result<Cgroup> find_cgroup(const std::string& path);

// The version 1 hierarchy whose paths name units and containers, or 0.
uint32_t naming_hierarchy();

// "nginx.service", if the innermost systemd unit in a cgroup path is a service.
std::optional<std::string> service_unit(std::string_view cgroup_path);

}  // namespace wick::process
