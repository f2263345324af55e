// Opens the very file that the kernel described: through its process while that lives, else by
// path. Whatever is opened must match the description. The collector's thread.
#pragma once

#include <map>
#include <optional>

#include "sampler/mapped_file.hpp"
#include "wick/abi.h"

namespace wick::sampler {

// A task that had the file mapped.
struct FileUser {
  wick_task_ids ids{};
  std::string link;  // below /proc/PID: "exe", or map_files_link
};

std::string map_files_link(uint64_t start, uint64_t end);

// For a mapping that only /proc has listed.
std::optional<wick_file_key> describe_file(const FileUser& user, const std::string& path);

class FileOpener {
 public:
  [[nodiscard]] Result<MappedFile> open(const wick_file_key& key, const std::string& path,
                                        const FileUser& user);

 private:
  std::shared_ptr<const Fd> root_of(uint32_t pid);

  // By mount and inode. Holds only roots that some file still uses.
  std::map<std::pair<uint64_t, uint64_t>, std::weak_ptr<const Fd>> roots_;
};

}  // namespace wick::sampler
