#include "base/files.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>

namespace wick {
namespace {

// An O_PATH descriptor has no side effects, so the type is checked before the real open.
Result<Fd> reopen_if_regular(const Fd& located, const std::string& path) {
  struct stat status{};
  if (fstat(located.get(), &status) != 0) return fail_errno("cannot examine {}", path);
  if (!S_ISREG(status.st_mode)) return fail(ErrorKind::Invalid, "{} is not a regular file", path);
  // O_NONBLOCK: the file's owner can hold a lease on it, which would otherwise stall the open.
  const std::string link = fmt::format("/proc/self/fd/{}", located.get());
  Fd fd(open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd) return fail_errno("cannot open {}", path);
  return fd;
}

}  // namespace

Result<FileIdentity> identify(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return fail_errno("cannot examine a file");
  return FileIdentity{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                      nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim)};
}

Result<Fd> open_file(const std::string& path, int flags, unsigned mode) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) return fail_errno("cannot open {}", path);
  return fd;
}

Result<Fd> open_regular(const std::string& path) {
  const Fd located = TRY(open_file(path, O_PATH));
  return reopen_if_regular(located, path);
}

Result<Fd> open_regular_in_root(int root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  // A rename or mount anywhere on the host during the walk makes the kernel ask for a retry.
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Fd located(static_cast<int>(syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
    if (located) return reopen_if_regular(located, path);
    if (errno != EAGAIN) break;
  }
  return fail_errno("cannot open {}", path);
}

Result<std::string> read_all(int fd, size_t limit) {
  std::string contents;
  std::array<char, 16384> block;
  while (true) {
    const ssize_t size = read(fd, block.data(), block.size());
    if (size == 0) return contents;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return fail_errno("cannot read");
    if (static_cast<size_t>(size) > limit - contents.size()) {
      return fail(ErrorKind::Invalid, "larger than the limit of {} bytes", limit);
    }
    contents.append(block.data(), static_cast<size_t>(size));
  }
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  const Fd fd = TRY(open_file(path, O_RDONLY));
  auto contents = read_all(fd.get(), limit);
  if (!contents) return with_context(contents.error(), path);
  return contents;
}

size_t read_at(int fd, uint64_t offset, std::span<uint8_t> into) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t size =
        pread(fd, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) break;
    done += static_cast<size_t>(size);
  }
  return done;
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return fail_errno("cannot write");
    bytes.remove_prefix(static_cast<size_t>(size));
  }
  return {};
}

}  // namespace wick
