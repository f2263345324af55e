#include "debuginfo/scratch.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>

namespace wick::debuginfo {

Fd open_scratch_file() {
  for (const char* directory : {static_cast<const char*>(getenv("TMPDIR")), "/var/tmp"}) {
    if (directory == nullptr) continue;
    if (Fd file{open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600)}) return file;
  }
  return {};
}

Scratch::Scratch(Fd file) : file_(std::move(file)), on_disk_(file_) {
  restart();
}

uint64_t Scratch::limit() const {
  return (on_disk_ ? 512 : 64) << 20;
}

void Scratch::append(std::span<const std::byte> bytes) {
  failed_ = failed_ || bytes.size() > limit() - size_;
  if (failed_ || bytes.empty()) return;
  if (pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(size_)) == std::ssize(bytes)) {
    size_ += bytes.size();
    return;
  }
  failed_ = true;
  on_disk_ = false;
}

void Scratch::restart() {
  on_disk_ = on_disk_ && ftruncate(fd(), 0) == 0;
  if (!on_disk_) file_.reset(memfd_create("wick-names", MFD_CLOEXEC));
  size_ = 0;
  failed_ = false;
}

}  // namespace wick::debuginfo
