// The unit, container and pod that a process runs in. One thread. Remembers 2,048 cgroups, so only
// the first process of a container costs any reading, which may take 5% of the time after the
// first 2 s.
#pragma once

#include <memory>
#include <string>

#include "base/budget.hpp"
#include "base/lru.hpp"
#include "base/time.hpp"
#include "discovery/cgroup_path.hpp"
#include "discovery/node_files.hpp"
#include "discovery/options.hpp"

namespace wick::discovery {

struct Place {
  std::string cgroup;
  std::string unit;
  Container container;
  bool is_settled = true;  // false while the container may have names that have not been read
  std::string guest;

  bool operator==(const Place&) const = default;
};

class Places {
 public:
  // `proc` is where the proc file system is.
  Places(const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox,
         std::string proc = "/proc");

  // Takes the process's cgroups in versions 2 and 1. Gives the same object until something changes.
  std::shared_ptr<const Place> find(const std::string& unified, const std::string& legacy,
                                    uint32_t pid, SteadyTime now);

  // The pod of a sidecar, else the node.
  const std::string& instance() const { return instance_; }

 private:
  struct Known {
    std::shared_ptr<const Place> place;
    CgroupPath path;
    SteadyTime first_seen;
    SteadyTime look_again;
    unsigned misses = 0;
  };

  void look_up(Known& known, uint32_t pid, SteadyTime now);
  bool is_nameless(const Known& known, uint32_t pid, SteadyTime now) const;
  Container find_container(const CgroupPath& path, uint32_t pid);
  std::optional<Container> read_mounts(std::string_view process) const;
  std::string node_name();
  std::string first_line(const std::string& root, const std::string& path);

  std::string proc_;
  sandbox::Reader reader_;
  NodeFiles node_;
  Container own_;
  bool is_sidecar_;
  std::string instance_;
  Lru<std::string, Known> known_{2048};
  Budget budget_{20, std::chrono::seconds(2)};
  bool has_warned_ = false;
};

}  // namespace wick::discovery
