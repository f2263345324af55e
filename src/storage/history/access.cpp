#include "history/access.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/files.hpp"
#include "base/log.hpp"

namespace wick::history {
namespace {

constexpr const char* readers_group = "wick";
constexpr const char* closed_mark = ".closed";
constexpr std::array<std::string_view, 6> own_entries = {
    "history", "outbox", "debuginfo", "status.sock", ".wick-versions", "lost+found"};

bool holds_only_own_entries(const std::string& state_dir) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(state_dir, error)) {
    if (std::ranges::count(own_entries, entry.path().filename().native()) == 0) return false;
  }
  return !error;
}

// Root's, or the one that the owner's files get anyway, which may hold every user.
bool has_default_group(const struct stat& status) {
  const passwd* owner = getpwuid(status.st_uid);
  return status.st_gid == 0 || status.st_gid == (owner != nullptr ? owner->pw_gid : getegid());
}

std::vector<gid_t> groups_of(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(user, &entry, text.data(), text.size(), &found);
  std::vector<gid_t> groups(4096);
  int count = static_cast<int>(groups.size());
  const bool listed =
      found != nullptr && getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) >= 0;
  groups.resize(listed ? count : 0);
  return groups;
}

}  // namespace

bool close_state_dir(const std::string& state_dir) {
  const auto directory = open_file(state_dir, O_RDONLY | O_DIRECTORY);
  struct stat status{};
  if (!directory || fstat(directory->get(), &status) != 0) return false;
  if (faccessat(directory->get(), closed_mark, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0)
    return true;
  const bool is_open = (status.st_mode & S_IXOTH) != 0;
  if ((status.st_mode & S_ISVTX) != 0 || !holds_only_own_entries(state_dir)) return !is_open;
  if (is_open && !close_to_others(*directory, state_dir)) return false;
  const Fd mark(
      openat(directory->get(), closed_mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return true;
}

Result<> close_to_others(const Fd& directory, const std::string& path) {
  struct stat status{};
  if (fstat(directory.get(), &status) != 0) return fail_errno("cannot examine {}", path);
  if ((status.st_mode & S_IRWXO) == 0) return {};
  mode_t mode = status.st_mode & (ALLPERMS & ~S_IRWXO);
  if (has_default_group(status)) {
    const group* readers = getgrnam(readers_group);
    const bool is_shared = readers != nullptr &&
                           (status.st_gid == readers->gr_gid ||
                            fchown(directory.get(), static_cast<uid_t>(-1), readers->gr_gid) == 0);
    mode &= is_shared ? ~S_IWGRP : ~S_IRWXG;
  }
  if (fchmod(directory.get(), mode) != 0) return fail_errno("cannot close {} to other users", path);
  log::debug("{} is now closed to other users", path);
  return {};
}

bool is_open_to(std::optional<uid_t> user, const std::string& path) {
  const std::vector<gid_t> groups = user ? groups_of(*user) : std::vector<gid_t>();
  std::error_code error;
  std::filesystem::path each = std::filesystem::canonical(path, error);
  for (mode_t needed = S_IROTH; !error; each = each.parent_path(), needed = 0) {
    struct stat status{};
    if (stat(each.c_str(), &status) != 0) return false;
    if (S_ISDIR(status.st_mode)) needed |= S_IXOTH;
    const int shift = status.st_uid == user                           ? 6
                      : std::ranges::count(groups, status.st_gid) > 0 ? 3
                                                                      : 0;
    if ((status.st_mode >> shift & needed) != needed) return false;
    if (!each.has_relative_path()) return true;
  }
  return false;
}

std::string how_to_get_access(const std::string& state_dir) {
  std::string gate = state_dir;
  if (faccessat(AT_FDCWD, gate.c_str(), X_OK, AT_EACCESS) == 0) gate += "/history";
  struct stat status{};
  if (stat(gate.c_str(), &status) != 0) return "use sudo";
  const group* readers = getgrgid(status.st_gid);
  if (readers != nullptr && status.st_gid != 0 && (status.st_mode & S_IXGRP) != 0) {
    return fmt::format(
        "use sudo, or join the group {0} with `sudo usermod -aG {0} $USER` and log in again",
        readers->gr_name);
  }
  return fmt::format(
      "use sudo, or open it to a group of yours with `sudo chgrp GROUP {0} && sudo chmod g+rx {0}`",
      gate);
}

}  // namespace wick::history
