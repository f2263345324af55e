// A directory of debug files, each named by its build id, of which the least recently used make
// room for more. Any thread. A file may take half of the limit, and half of the disk's free space.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "sandbox/sandbox.hpp"

namespace wick::debuginfod {

class Cache {
 public:
  // With no `folder`, the files go when this does.
  Cache(std::string folder, uint64_t max_bytes, std::shared_ptr<sandbox::Sandbox> sandbox);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  // Invalid if the file is not here.
  Fd open(const std::string& build_id) const;

  // Keeps what `write` puts into the descriptor, if that is an ELF file with this build id.
  using Writer = std::function<Result<>(int fd, uint64_t max_bytes)>;
  [[nodiscard]] Result<> add(const std::string& build_id, const Writer& write) const;

 private:
  std::string folder_;
  uint64_t max_bytes_;
  bool is_temporary_;
  std::shared_ptr<sandbox::Sandbox> sandbox_;  // which checks each download
};

}  // namespace wick::debuginfod
