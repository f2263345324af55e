#include "history/disk.hpp"

#include <sys/file.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "base/files.hpp"

namespace wick::history {
namespace {

constexpr const char* destinations_file = "destinations";
constexpr size_t max_destinations_bytes = 16 << 20;

std::string_view bytes_of(std::span<const Progress> progress) {
  return {reinterpret_cast<const char*>(progress.data()), progress.size_bytes()};
}

Result<> remove_all_but(const Folder& folder, std::vector<FileName> kept) {
  std::ranges::sort(kept, is_written_before);
  for (const FileName& name : TRY(folder.list())) {
    if (!std::ranges::binary_search(kept, name, is_written_before)) folder.remove(name.text());
  }
  return {};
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
  const std::vector<FileName> files = without_merged(TRY(windows_.list_while_written()));
  const auto pending = outbox_ ? TRY(outbox_->list()) : std::vector<FileName>();
  std::vector<Found> found;
  found.reserve(files.size());
  for (const FileName& file : files) {
    found.push_back({file, size(file)});
    for (auto window = std::ranges::lower_bound(pending, file.sequence, {}, &FileName::sequence);
         window != pending.end() && window->sequence < file.next_sequence(); ++window) {
      if (file.is_block() ? !window->is_block() && file.holds(*window) : file == *window) {
        found.back().pending.push_back(*window);
      }
    }
  }
  return found;
}

Result<std::vector<Disk::Found>> Disk::recover() {
  std::vector<Found> found = TRY(list());
  std::vector<FileName> files;
  std::vector<FileName> pending;
  for (const Found& each : found) {
    files.push_back(each.name);
    std::ranges::copy(each.pending, std::back_inserter(pending));
    next_sequence_ = std::max(next_sequence_, each.name.next_sequence());
  }
  TRY(remove_all_but(windows_, files));
  TRY(remove_all_but(*outbox_, pending));
  windows_.remove(Folder::block_draft);
  return found;
}

Result<> Disk::write(FileName& name, std::string_view bytes, std::span<const Progress> progress) {
  name.sequence = next_sequence_;
  // The outbox comes first: a crash in between must not leave a window that looks delivered.
  if (!progress.empty()) TRY(outbox_->write(name.text(), bytes_of(progress)));
  auto written = windows_.write(name.text(), bytes);
  // A number that was skipped would end a block early.
  if (written || !outbox_->remove(name.text())) ++next_sequence_;
  return written;
}

Result<std::shared_ptr<const HistoryFile>> Disk::open_file(const FileName& file) const {
  auto opened = open_history_file(windows_, file);
  if (!opened) return with_context(opened.error(), file.text());
  return std::make_shared<const HistoryFile>(std::move(*opened));
}

Result<StoredWindow> Disk::read(const FileName& window) {
  const auto holds_it = [&](const FileName& file) { return file.is_block() && file.holds(window); };
  if (const auto last = last_read_.lock(); last && holds_it(last->name())) {
    return StoredWindow(last, window.sequence);
  }
  auto file = open_file(window);
  // It is merged twice, and perhaps just now.
  for (int tries = 0; tries < 3 && !file && file.error().kind == ErrorKind::Gone; ++tries) {
    const std::vector<FileName> files = TRY(windows_.list_while_written());
    const auto block = std::ranges::find_if(files, holds_it);
    if (block != files.end()) file = open_file(*block);
  }
  const auto opened = TRY(std::move(file));
  last_read_ = opened;
  return StoredWindow(opened, window.sequence);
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
bool Disk::set_lock(const FileName& name, short type) const {
  const struct flock range{.l_type = type,
                           .l_whence = SEEK_SET,
                           .l_start = static_cast<off_t>(name.sequence),
                           .l_len = 1};
  return fcntl(lock_.get(), F_OFD_SETLK, &range) == 0 || errno != EAGAIN;
}

std::optional<std::vector<Progress>> Disk::read_progress(const FileName& name,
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
Result<> Disk::write_progress(const FileName& name, std::span<const Progress> progress,
                              bool durable) const {
  const Fd fd = TRY(outbox_->file(name.text(), O_WRONLY));
  if (!write_all(fd.get(), bytes_of(progress)) || (durable && fdatasync(fd.get()) != 0)) {
    return fail_errno("cannot write {}", outbox_->path(name.text()));
  }
  return {};
}

std::optional<WallTime> Disk::last_recorded(const FileName& name) const {
  if (!outbox_) return std::nullopt;
  const auto file = outbox_->file(name.text(), O_RDONLY).and_then([](const Fd& fd) {
    return identify(fd.get());
  });
  return file ? std::optional(WallTime(Duration(file->modified_ns))) : std::nullopt;
}

// Not synced: a file that a power cut brings back says that its last pushes are in doubt.
bool Disk::remove_progress(const FileName& name) const {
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
