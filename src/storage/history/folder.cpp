#include "history/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "history/access.hpp"

namespace wick::history {
namespace {

constexpr size_t max_names = 1'000'000;
constexpr std::string_view window_suffix = ".window";
constexpr const char* unfinished = "unfinished";

std::optional<WindowName> parse_name(std::string_view text) {
  if (!text.ends_with(window_suffix)) return std::nullopt;
  const auto fields = split(text.substr(0, text.size() - window_suffix.size()), '_');
  if (fields.size() != 3) return std::nullopt;
  const auto sequence = parse_integer<int64_t>(fields[0]);
  const auto start = parse_integer<int64_t>(fields[1]);
  const auto duration = parse_integer<int64_t>(fields[2]);
  int64_t end = 0;
  if (!sequence || !start || !duration || *sequence < 0 || *start < 0 || *duration < 0 ||
      __builtin_add_overflow(*start, *duration, &end)) {
    return std::nullopt;
  }
  const WindowName name{static_cast<uint64_t>(*sequence), WallTime(Duration(*start)),
                        Duration(*duration)};
  return name.text() == text ? std::optional(name) : std::nullopt;
}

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

std::string WindowName::text() const {
  return fmt::format("{:010}_{}_{}{}", sequence, start.time_since_epoch().count(), duration.count(),
                     window_suffix);
}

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

Result<std::vector<WindowName>> Folder::list() const {
  // A descriptor of its own, since a listing moves the offset.
  Fd fd(openat(fd_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(fd ? fdopendir(fd.get()) : nullptr);
  if (!listing) return fail_errno("cannot list {}", path_);
  fd.release();
  std::vector<WindowName> names;
  while (const dirent* entry = readdir(listing.get())) {
    if (const auto name = parse_name(entry->d_name)) names.push_back(*name);
    if (names.size() > max_names) {
      return fail(ErrorKind::Invalid, "{} holds more than {} windows", path_, max_names);
    }
  }
  std::ranges::sort(names);
  return names;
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

Result<> Folder::write(const std::string& name, std::string_view bytes) const {
  remove(unfinished);
  const Fd fd = TRY(file(unfinished, O_WRONLY | O_CREAT | O_EXCL));
  if (!write_all(fd.get(), bytes) || fchmod(fd.get(), 0644) != 0 || fdatasync(fd.get()) != 0 ||
      renameat(fd_.get(), unfinished, fd_.get(), name.c_str()) != 0) {
    auto failure = fail_errno("cannot write to {}", path_);
    remove(unfinished);
    return failure;
  }
  sync();
  return {};
}

bool Folder::remove(const std::string& name) const {
  return unlinkat(fd_.get(), name.c_str(), 0) == 0 || errno == ENOENT;
}

void Folder::sync() const {
  fsync(fd_.get());
}

}  // namespace wick::history
