#include "application/credentials.hpp"

#include <linux/capability.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "base/files.hpp"
#include "process/family.hpp"

namespace wick::application {
namespace {

constexpr size_t max_id_map_bytes = 16 << 10;
constexpr size_t max_access_list_bytes = 64 << 10;

std::vector<uint32_t> ids_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<uint32_t>(words), {}};
}

// The ids that exist in the user namespace of `task`.
std::vector<IdRange> mapped_ids(const std::string& task, const char* map) {
  std::error_code error;
  const auto user_namespace = [&error](const std::string& process) {
    return std::filesystem::read_symlink(process + "/ns/user", error);
  };
  if (user_namespace(task) == user_namespace("/proc/self")) return {{0, UINT32_MAX}};
  const auto numbers = ids_in(read_file(task + map, max_id_map_bytes).value_or(""));
  std::vector<IdRange> ranges;
  for (size_t at = 0; at + 2 < numbers.size(); at += 3) {
    ranges.push_back({numbers[at + 1], numbers[at + 2]});
  }
  return ranges;
}

bool is_in_ranges(uint32_t id, const std::vector<IdRange>& ranges) {
  return std::ranges::any_of(ranges, [id](IdRange each) { return id - each.first < each.count; });
}

// The entries for other users and groups. Nothing if there may be some that cannot be read.
std::optional<std::vector<posix_acl_xattr_entry>> access_list(int handle, const struct stat& file) {
  // Not cleared, since that would cost more than the call.
  std::array<uint8_t, max_access_list_bytes> bytes;
  const ssize_t size = getxattr(fmt::format("/proc/self/fd/{}", handle).c_str(),
                                "system.posix_acl_access", bytes.data(), bytes.size());
  if (size < 0 && errno != ENODATA && errno != EOPNOTSUPP) return std::nullopt;
  // The kernel, too, ignores a list whose mask is empty.
  if (size < 0 || (file.st_mode & S_IRWXG) == 0) {
    return std::vector<posix_acl_xattr_entry>{{ACL_GROUP_OBJ, ACL_READ | ACL_EXECUTE}};
  }
  ByteReader reader({bytes.data(), static_cast<size_t>(size)});
  reader.skip(sizeof(posix_acl_xattr_header));
  std::vector<posix_acl_xattr_entry> entries;
  while (!reader.at_end()) entries.push_back(reader.read<posix_acl_xattr_entry>());
  return entries;
}

bool may_access(const Credentials& credentials, int handle, unsigned in_folder) {
  struct stat file{};
  if (fstat(handle, &file) != 0) return false;
  if (is_in_ranges(file.st_uid, credentials.overridden_users) &&
      is_in_ranges(file.st_gid, credentials.overridden_groups)) {
    return true;
  }
  const unsigned wanted = S_ISDIR(file.st_mode) ? in_folder : ACL_READ;
  if (file.st_uid == credentials.user) return (file.st_mode >> 6 & wanted) != 0;
  const auto entries = access_list(handle, file);
  if (!entries) return false;
  // With a list, the mode's bits for the group are the mask of its entries.
  const unsigned masked = file.st_mode >> 3 & wanted;
  std::optional<bool> by_group;
  for (const auto [tag, rights, id] : *entries) {
    const bool grants = (rights & masked) != 0;
    if (tag == ACL_USER && id == credentials.user) return grants;
    if ((tag == ACL_GROUP || tag == ACL_GROUP_OBJ) &&
        std::ranges::count(credentials.groups, tag == ACL_GROUP ? id : file.st_gid) != 0) {
      by_group = by_group.value_or(false) || grants;
    }
  }
  return by_group.value_or((file.st_mode & wanted) != 0);
}

}  // namespace

Result<Credentials> credentials_of(uint32_t tid) {
  const std::string id = std::to_string(tid);
  const auto users = ids_in(process::status_field(id, "Uid").value_or(""));
  const auto groups = ids_in(process::status_field(id, "Gid").value_or(""));
  const auto others = process::status_field(id, "Groups");
  const auto capabilities =
      parse_integer<uint64_t>(process::status_field(id, "CapEff").value_or(""), 16);
  if (users.size() != 4 || groups.size() != 4 || !others || !capabilities) {
    return fail(ErrorKind::Gone, "the process has ended");
  }
  // The last of the four is the one for files.
  Credentials credentials{users.back(), ids_in(*others)};
  credentials.groups.push_back(groups.back());
  if ((*capabilities & (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH))) != 0) {
    credentials.overridden_users = mapped_ids("/proc/" + id, "/uid_map");
    credentials.overridden_groups = mapped_ids("/proc/" + id, "/gid_map");
  }
  return credentials;
}

bool may_read(const Credentials& credentials, int handle) {
  return may_access(credentials, handle, ACL_EXECUTE);
}

bool may_list(const Credentials& credentials, int handle) {
  return may_access(credentials, handle, ACL_READ);
}

}  // namespace wick::application
