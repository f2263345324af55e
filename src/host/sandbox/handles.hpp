// A handle is an O_PATH descriptor: it keeps a file from vanishing, but reads nothing. The agent
// holds no other kind of an outside file, since even closing one can wait for a FUSE server.
// Nothing here waits for a FUSE or NFS server. Any thread.
#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"

namespace wick::sandbox {

// What the kernel last knew of a file.
struct CachedStatus {
  FileIdentity identity;
  int64_t born_ns = 0;  // tells it from an earlier file with its inode; 0 if not recorded
  uint64_t mount_id = 0;
  uint32_t mode = 0;
  uint32_t owner = 0;
  uint32_t links = 0;
};

// With a `name`, of that entry in the folder, whether or not it is a link.
[[nodiscard]] Result<CachedStatus> cached_status(int handle, const char* name = "");

// Of what a link below /proc/TID leads to: "exe", "root", "cwd" or "map_files/...".
[[nodiscard]] Result<Fd> handle_through_proc(uint32_t tid, std::string_view link);

// Resolves `path` as if `root` were "/". Nothing if the kernel would have to ask a file system.
std::optional<Result<Fd>> locate_in_cache(int root, const std::string& path);

}  // namespace wick::sandbox
