// Mount points by device and mount id, from the mount tables in /proc. Slow, so it is asked only
// once something is stuck. Any thread. Reads 4 MiB of each table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wick::sandbox {

struct MountKey {
  uint64_t device = 0;
  uint64_t mount_id = 0;
};

struct Mount {
  MountKey key;
  std::string point;
  std::string type;
  uint32_t seen_by = 0;  // a process in its mount namespace, if that is not Wick's

  // Whether a server stands behind it, in user space or on the network.
  bool is_served() const;
};

// Wick's own first, then those of each other mount namespace that it can see.
std::vector<Mount> list_mounts();

// With no point if it has been unmounted lazily.
Mount find_mount(const std::vector<Mount>& mounts, MountKey key);

}  // namespace wick::sandbox
