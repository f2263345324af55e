// What the names in a cgroup's path say about its processes. Any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::discovery {

struct CgroupPath {
  std::vector<std::string> container_ids;  // from the innermost; at most 3, and each a file name
  std::string pod_uid;
  std::string unit;              // "nginx.service"
  std::string guest;             // of LXC, Incus, Proxmox or systemd-nspawn
  std::optional<uint32_t> user;  // whose systemd manages it, and so whose runtime
};

// `path` starts at the host's root cgroup, in any hierarchy.
CgroupPath parse_cgroup_path(std::string_view path);

// "nginx" for "nginx.service", and "sshd" for the template "sshd@.service".
std::string_view service_of_unit(std::string_view unit);

bool is_container_id(std::string_view text);

}  // namespace wick::discovery
