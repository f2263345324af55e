#include "history/disk.hpp"

#include <sys/file.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "base/files.hpp"
#include "history/window_file.hpp"

namespace wick::history {
namespace {

constexpr const char* destinations_file = "destinations";
constexpr size_t max_destinations_bytes = 16 << 20;

std::string_view bytes_of(std::span<const Progress> progress) {
  return {reinterpret_cast<const char*>(progress.data()), progress.size_bytes()};
}

}  // namespace

Result<Disk> Disk::open(const std::string& state_dir) {
  Disk disk;
  disk.outbox_ = TRY(Folder::create(state_dir, "outbox"));
  // Not the directory itself, which any user could lock to keep the agent from starting.
  disk.lock_ = TRY(disk.outbox_->file("lock", O_RDWR | O_CREAT));
  if (flock(disk.lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno("cannot lock {}", state_dir);
    return fail(ErrorKind::Invalid,
                "another agent is using {}: stop it, or give this one its own --state-dir",
                state_dir);
  }
  disk.windows_ = TRY(Folder::create(state_dir, "history"));
  return disk;
}

Result<Disk> Disk::visit(const std::string& state_dir) {
  Disk disk;
  disk.windows_ = TRY(Folder::open(state_dir, "history"));
  auto outbox = Folder::open(state_dir, "outbox");
  if (!outbox && outbox.error().kind == ErrorKind::Gone) return disk;
  disk.outbox_ = TRY(std::move(outbox));
  if (auto lock = disk.outbox_->file("lock", O_RDWR)) disk.lock_ = std::move(*lock);
  return disk;
}

Result<std::vector<Disk::Found>> Disk::list() const {
  // In this order, since a window's outbox file is written before it.
  const std::vector<WindowName> windows = TRY(windows_.list());
  const auto pending = outbox_ ? TRY(outbox_->list()) : std::vector<WindowName>();
  std::vector<Found> found;
  found.reserve(windows.size());
  for (const WindowName& name : windows) {
    found.push_back({name, windows_.size(name.text()), std::ranges::binary_search(pending, name)});
  }
  return found;
}

Result<std::vector<Disk::Found>> Disk::recover() {
  std::vector<Found> found = TRY(list());
  for (const WindowName& name : TRY(outbox_->list())) {
    if (!std::ranges::binary_search(found, name, {}, &Found::name)) outbox_->remove(name.text());
  }
  if (!found.empty()) next_sequence_ = found.back().name.sequence + 1;
  return found;
}

Result<> Disk::write(WindowName& name, std::string_view bytes, std::span<const Progress> progress) {
  name.sequence = next_sequence_++;
  // The outbox comes first: a crash in between must not leave a window that looks delivered.
  if (!progress.empty()) TRY(outbox_->write(name.text(), bytes_of(progress)));
  auto written = windows_.write(name.text(), bytes);
  if (!written) outbox_->remove(name.text());
  return written;
}

Result<std::string> Disk::read(const WindowName& name) const {
  return windows_.read(name.text(), max_window_bytes);
}

void Disk::remove(const WindowName& name) const {
  windows_.remove(name.text());
  outbox_->remove(name.text());
}

Result<Destinations> Disk::read_destinations() const {
  if (!outbox_) return Destinations();
  const auto text = outbox_->read(destinations_file, max_destinations_bytes);
  if (text) return Destinations::parse(*text);
  if (text.error().kind == ErrorKind::Gone) return Destinations();
  return Failure(text.error());
}

Result<> Disk::write_destinations(const Destinations& destinations) const {
  return outbox_->write(destinations_file, destinations.text());
}

// A byte of the lock file stands for each window. Its own file would not do, as any reader can
// lock that.
bool Disk::set_lock(const WindowName& name, short type) const {
  const struct flock range{.l_type = type,
                           .l_whence = SEEK_SET,
                           .l_start = static_cast<off_t>(name.sequence),
                           .l_len = 1};
  return fcntl(lock_.get(), F_OFD_SETLK, &range) == 0 || errno != EAGAIN;
}

std::optional<std::vector<Progress>> Disk::read_progress(const WindowName& name,
                                                         size_t profiles) const {
  const auto fd = outbox_->file(name.text(), O_RDONLY);
  if (!fd && fd.error().kind == ErrorKind::Gone) return std::nullopt;
  std::vector<Progress> progress(profiles);
  if (fd) {
    read_at(fd->get(), 0,
            {reinterpret_cast<uint8_t*>(progress.data()), profiles * sizeof(Progress)});
  }
  return progress;
}

// Eight aligned bytes lie in one sector, so no profile's record can be torn.
Result<> Disk::write_progress(const WindowName& name, std::span<const Progress> progress,
                              bool durable) const {
  const Fd fd = TRY(outbox_->file(name.text(), O_WRONLY));
  if (!write_all(fd.get(), bytes_of(progress)) || (durable && fdatasync(fd.get()) != 0)) {
    return fail_errno("cannot write {}", outbox_->path(name.text()));
  }
  return {};
}

std::optional<WallTime> Disk::last_recorded(const WindowName& name) const {
  if (!outbox_) return std::nullopt;
  const auto file = outbox_->file(name.text(), O_RDONLY).and_then([](const Fd& fd) {
    return identify(fd.get());
  });
  return file ? std::optional(WallTime(Duration(file->modified_ns))) : std::nullopt;
}

// Not synced: a file that a power cut brings back says that its last pushes are in doubt.
bool Disk::remove_progress(const WindowName& name) const {
  return outbox_->remove(name.text());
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
