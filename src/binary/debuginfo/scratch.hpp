// An unnamed file that holds inflated sections and sorted indexes, so that they cost page cache,
// which the kernel can take back, and not heap. Append-only. One thread.
// Limits: 512 MiB on disk; 64 MiB if there is no disk, or it is full, and memory stands in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/fd.hpp"

namespace wick::debuginfo {

// A file under TMPDIR or /var/tmp that has no name, or no descriptor.
Fd open_scratch_file();

class Scratch {
 public:
  // `file` may be empty.
  explicit Scratch(Fd file);

  int fd() const { return file_.get(); }
  uint64_t size() const { return size_; }
  uint64_t limit() const;

  // After a failure nothing more is written, and whatever was being built must be thrown away.
  void append(std::span<const std::byte> bytes);
  bool failed() const { return failed_; }

  // Forgets everything.
  void restart();

 private:
  Fd file_;
  uint64_t size_ = 0;
  bool on_disk_;
  bool failed_ = false;
};

}  // namespace wick::debuginfo
