// Finds a container by its id in the files that runtimes keep on the node. No socket is opened.
// Helpers read them, and are waited for. Reads files of up to 8 MiB, and 16,384 names of a
// directory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "discovery/container.hpp"
#include "sandbox/reader.hpp"

namespace wick::discovery {

struct NodeFiles {
  std::vector<std::string> roots;       // where the node's file system may be
  std::vector<std::string> state_dirs;  // beneath a root, besides the usual ones

  // `user` may have started it with a rootless runtime.
  std::optional<Container> find(const std::string& id, std::optional<uint32_t> user,
                                sandbox::Reader& reader) const;
};

// The values of a node's configuration files that say where else to look. Empty if there is none.
std::string docker_data_root(std::string_view daemon_json);
std::string storage_graph_root(std::string_view storage_conf);
std::string home_of(std::string_view passwd, uint32_t user);

}  // namespace wick::discovery
