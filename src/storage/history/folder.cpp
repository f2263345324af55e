#include "history/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "history/access.hpp"

namespace wick::history {
namespace {

constexpr size_t max_names = 1'000'000;
constexpr const char* unfinished = "unfinished";

// The mode is set afterwards, because the umask must not keep the readers' group out.
Result<> make_readable_path(const std::filesystem::path& path) {
  std::filesystem::path prefix;
  for (const auto& part : path) {
    prefix /= part;
    if (mkdir(prefix.c_str(), 0755) == 0) {
      const Fd made = TRY(open_file(prefix, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
      if (fchmod(made.get(), 0755) != 0) return fail_errno("cannot share {}", prefix.native());
    } else if (errno != EEXIST) {
      return fail_errno("cannot create {}", prefix.native());
    }
  }
  return {};
}

}  // namespace

Result<Folder> Folder::open(const std::string& parent, const std::string& name) {
  Folder folder;
  folder.path_ = parent + "/" + name;
  folder.fd_.reset(::open(folder.path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (folder.fd_) return folder;
  if (errno != ENOTDIR && errno != ELOOP) return fail_errno("cannot open {}", folder.path_);
  return fail(ErrorKind::Invalid, "{} is not a directory (a symbolic link is not followed)",
              folder.path_);
}

Result<Folder> Folder::create(const std::string& parent, const std::string& name) {
  TRY(make_readable_path(parent));
  const bool is_behind_gate = close_state_dir(parent);
  TRY(make_readable_path(std::filesystem::path(parent) / name));
  Folder folder = TRY(open(parent, name));
  // On a file system without modes, history is still better kept than not.
  const auto closed = is_behind_gate ? Result<>() : close_to_others(folder.fd_, folder.path_);
  if (!closed) log::warning("{}", closed.error().message);
  return folder;
}

Result<std::vector<FileName>> Folder::list() const {
  // A descriptor of its own, since a listing moves the offset.
  Fd fd(openat(fd_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(fd ? fdopendir(fd.get()) : nullptr);
  if (!listing) return fail_errno("cannot list {}", path_);
  fd.release();
  std::vector<FileName> names;
  while (const dirent* entry = readdir(listing.get())) {
    if (const auto name = FileName::parse(entry->d_name)) names.push_back(*name);
    if (names.size() > max_names) {
      return fail(ErrorKind::Invalid, "{} holds more than {} windows", path_, max_names);
    }
  }
  std::ranges::sort(names, is_written_before);
  return names;
}

// One listing can miss both a block that appears during it and the files that then go. The next
// begins after that block appeared.
Result<std::vector<FileName>> Folder::list_while_written() const {
  const std::vector<FileName> first = TRY(list());
  const std::vector<FileName> second = TRY(list());
  std::vector<FileName> both;
  std::ranges::set_union(first, second, std::back_inserter(both), is_written_before);
  return both;
}

Result<Fd> Folder::file(const std::string& name, int flags) const {
  const auto usable = [flags](const struct stat& status) {
    return S_ISREG(status.st_mode) && ((flags & O_ACCMODE) == O_RDONLY || status.st_nlink <= 1);
  };
  const auto refusal = [&] {
    return fail(ErrorKind::Invalid, "{} is not a plain file", path(name));
  };
  struct stat status{};
  if (fstatat(fd_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && !usable(status)) {
    return refusal();
  }
  Fd fd(openat(fd_.get(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!fd) return fail_errno("cannot open {}", path(name));
  if (fstat(fd.get(), &status) != 0 || !usable(status)) return refusal();
  return fd;
}

Result<std::string> Folder::read(const std::string& name, size_t limit) const {
  const Fd fd = TRY(file(name, O_RDONLY));
  auto bytes = read_all(fd.get(), limit);
  if (!bytes) return with_context(bytes.error(), path(name));
  return bytes;
}

uint64_t Folder::size(const std::string& name) const {
  struct stat status{};
  return fstatat(fd_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_size : 0;
}

Result<> Folder::write(const std::string& name, const char* draft,
                       const std::function<Result<>(int)>& fill) const {
  remove(draft);
  const Fd fd = TRY(file(draft, O_WRONLY | O_CREAT | O_EXCL));
  Result<> written = fill(fd.get());
  if (written && (fchmod(fd.get(), 0644) != 0 || fdatasync(fd.get()) != 0 ||
                  renameat(fd_.get(), draft, fd_.get(), name.c_str()) != 0)) {
    written = fail_errno("cannot write to {}", path_);
  }
  if (written) {
    sync();
  } else {
    remove(draft);
  }
  return written;
}

Result<> Folder::write(const std::string& name, std::string_view bytes) const {
  return write(name, unfinished, [&](int fd) -> Result<> {
    if (!write_all(fd, bytes)) return fail_errno("cannot write to {}", path_);
    return {};
  });
}

bool Folder::remove(const std::string& name) const {
  return unlinkat(fd_.get(), name.c_str(), 0) == 0 || errno == ENOENT;
}

void Folder::sync() const {
  fsync(fd_.get());
}

}  // namespace wick::history
