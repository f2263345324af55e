#include "sandbox/handles.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

namespace wick::sandbox {

Result<CachedStatus> cached_status(int handle, const char* name) {
  struct statx status{};
  if (statx(handle, name,
            AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
            STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status) != 0) {
    return fail_errno("cannot examine a file");
  }
  return CachedStatus{
      .identity = {makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
                   status.stx_size, nanoseconds_of(status.stx_mtime),
                   nanoseconds_of(status.stx_ctime)},
      .born_ns = (status.stx_mask & STATX_BTIME) != 0 ? nanoseconds_of(status.stx_btime) : 0,
      .mount_id = status.stx_mnt_id,
      .mode = status.stx_mode,
      .owner = status.stx_uid,
      .links = status.stx_nlink};
}

Result<Fd> handle_through_proc(uint32_t tid, std::string_view link) {
  return open_file(fmt::format("/proc/{}/{}", tid, link), O_PATH);
}

std::optional<Result<Fd>> locate_in_cache(int root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC,
               .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_CACHED};
  Fd handle(static_cast<int>(syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
  if (handle) return handle;
  // Linux 5.10 and 5.11 do not know RESOLVE_CACHED.
  if (errno == EAGAIN || errno == EINVAL) return std::nullopt;
  return fail_errno("cannot open {}", path);
}

}  // namespace wick::sandbox
