#include "history/disk.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "base/files.hpp"
#include "history/window_file.hpp"

namespace wick::history {

Result<Disk> Disk::open(const std::string& state_dir) {
  Disk disk;
  disk.outbox_ = TRY(Folder::create(state_dir, "outbox"));
  // Not the directory itself, which any user could lock to keep the agent from starting.
  disk.lock_ = TRY(disk.outbox_.file("lock", O_RDWR | O_CREAT));
  if (flock(disk.lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno("cannot lock {}", state_dir);
    return fail(ErrorKind::Invalid,
                "another agent is using {}: stop it, or give this one its own --state-dir",
                state_dir);
  }
  disk.windows_ = TRY(Folder::create(state_dir, "history"));
  return disk;
}

Result<std::vector<Disk::Found>> Disk::recover() {
  const std::vector<WindowName> windows = TRY(windows_.list());
  const std::vector<WindowName> pending = TRY(outbox_.list());
  for (const WindowName& name : pending) {
    if (!std::ranges::binary_search(windows, name)) outbox_.remove(name.text());
  }
  std::vector<Found> found;
  found.reserve(windows.size());
  for (const WindowName& name : windows) {
    found.push_back({name, windows_.size(name.text()), std::ranges::binary_search(pending, name)});
    next_sequence_ = name.sequence + 1;
  }
  return found;
}

Result<> Disk::write(WindowName& name, std::string_view bytes, std::span<const Progress> progress) {
  name.sequence = next_sequence_++;
  // The outbox comes first: a crash in between must not leave a window that looks delivered.
  if (!progress.empty()) {
    TRY(outbox_.write(name.text(),
                      {reinterpret_cast<const char*>(progress.data()), progress.size_bytes()}));
  }
  auto written = windows_.write(name.text(), bytes);
  if (!written) outbox_.remove(name.text());
  return written;
}

Result<std::string> Disk::read(const WindowName& name) const {
  return windows_.read(name.text(), max_window_bytes);
}

void Disk::remove(const WindowName& name) const {
  windows_.remove(name.text());
  outbox_.remove(name.text());
}

std::vector<Progress> Disk::read_progress(const WindowName& name, size_t profiles) const {
  std::vector<Progress> progress(profiles);
  if (const auto fd = outbox_.file(name.text(), O_RDONLY)) {
    read_at(fd->get(), 0,
            {reinterpret_cast<uint8_t*>(progress.data()), profiles * sizeof(Progress)});
  }
  return progress;
}

Result<> Disk::write_progress(const WindowName& name, size_t profile, Progress progress) const {
  const Fd fd = TRY(outbox_.file(name.text(), O_WRONLY));
  // Eight aligned bytes lie in one sector, so they cannot be torn.
  const auto offset = static_cast<off_t>(profile * sizeof progress);
  if (pwrite(fd.get(), &progress, sizeof progress, offset) != sizeof progress) {
    return fail_errno("cannot write {}", outbox_.path(name.text()));
  }
  return {};
}

void Disk::sync_progress(const WindowName& name) const {
  if (const auto fd = outbox_.file(name.text(), O_WRONLY)) fdatasync(fd->get());
}

bool Disk::remove_progress(const WindowName& name) const {
  if (!outbox_.remove(name.text())) return false;
  outbox_.sync();
  return true;
}

bool Disk::is_short_of(uint64_t bytes) const {
  struct statvfs disk{};
  if (fstatvfs(lock_.get(), &disk) != 0 || (disk.f_flag & ST_RDONLY) != 0) return false;
  // A file system that has no limit, or tells none, gives zeros.
  if (disk.f_files != 0 && disk.f_favail < 16) return true;
  const uint64_t reserve = std::min<uint64_t>(disk.f_blocks * disk.f_frsize, 1 << 30) / 20;
  return disk.f_blocks != 0 && disk.f_bavail * disk.f_frsize < reserve + bytes;
}

}  // namespace wick::history
