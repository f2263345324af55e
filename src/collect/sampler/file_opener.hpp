// Gets a handle of the very file that the kernel described: through its process while that lives,
// else by path. Whatever is found must match the description. No file system is waited for.
// The collector's thread.
#pragma once

#include <map>
#include <optional>

#include "sampler/mapped_file.hpp"
#include "sandbox/job.hpp"
#include "wick/abi.h"

namespace wick::sampler {

// A task that had the file mapped.
struct FileUser {
  wick_task_ids ids{};
  std::string link;  // below /proc/PID: "exe", or process::map_files_link
};

// For a mapping that only /proc has listed.
std::optional<wick_file_key> describe_file(const FileUser& user, const std::string& path);

// A search by path, which has to ask file systems and so is a helper's job.
struct PathSearch {
  std::vector<std::shared_ptr<const Root>> roots;
  sandbox::Job<uint32_t> job;  // gives a handle, and the index of the root that it lies in
};

// The file behind a handle, if it has the size and mtime described. Its ctime may differ: it may
// have been unlinked since, and overlayfs shows stat that of the copy in its upper layer.
[[nodiscard]] Result<MappedFile> if_described(Result<Fd> handle, const wick_file_key& key);

class FileOpener {
 public:
  [[nodiscard]] Result<MappedFile> through_process(const wick_file_key& key,
                                                   const std::string& path, const FileUser& user);

  PathSearch by_path(const wick_file_key& key, const std::string& path, const wick_task_ids& user);

 private:
  // Those that the file may lie in, the likeliest first.
  std::vector<std::shared_ptr<const Root>> roots_of(const wick_task_ids& user, size_t most);

  // By mount and inode. Holds only roots that some file still uses.
  std::map<std::pair<uint64_t, uint64_t>, std::weak_ptr<const Root>> roots_;
};

}  // namespace wick::sampler
