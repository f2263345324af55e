// File access with a stated limit on every read. Descriptors are always close-on-exec.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick {

// What a file is, whatever its path. A rewritten file has a new identity, even if it is given its
// old size and time. So has one that was only renamed, linked, unlinked or given a new mode.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;  // ctime, which nobody can set

  bool has_size_and_time_of(const FileIdentity& other) const {
    return size == other.size && modified_ns == other.modified_ns;
  }

  auto operator<=>(const FileIdentity&) const = default;
};

// Of a timespec or a statx_timestamp. Unsigned, because a file's owner can set one that overflows.
int64_t nanoseconds_of(const auto& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 +
                              static_cast<uint64_t>(time.tv_nsec));
}

[[nodiscard]] Result<FileIdentity> identify(int fd);

[[nodiscard]] Result<Fd> open_file(const std::string& path, int flags, unsigned mode = 0);

// Opens a regular file for reading, and never opens a device or waits on a FIFO.
[[nodiscard]] Result<Fd> open_regular(const std::string& path);

// As open_regular, with `path` and its symbolic links resolved as if `root` were "/".
[[nodiscard]] Result<Fd> open_regular_in_root(int root, const std::string& path);

// Reads to the end. More than `limit` bytes is an Invalid error.
[[nodiscard]] Result<std::string> read_all(int fd, size_t limit);
[[nodiscard]] Result<std::string> read_file(const std::string& path, size_t limit);

// Returns how many bytes were read: fewer than asked at the end of the file or on an error.
size_t read_at(int fd, uint64_t offset, std::span<uint8_t> into);

[[nodiscard]] Result<> write_all(int fd, std::string_view bytes);

}  // namespace wick
