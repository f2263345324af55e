#include "sandbox/mounts.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::sandbox {
namespace {

constexpr size_t max_table_bytes = 4 << 20;

// The kernel writes white space and backslashes as \ooo.
std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto code =
        text[at] == '\\' ? parse_integer<uint8_t>(text.substr(at + 1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[at];
    at += code ? 3 : 0;
  }
  return plain;
}

void add_table(const std::filesystem::path& process, uint32_t seen_by, std::vector<Mount>& mounts) {
  const std::string table = read_file(process / "mountinfo", max_table_bytes).value_or("");
  for (const std::string_view line : split(table, '\n')) {
    const auto words = split(line, ' ');
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 5 || words.end() - dash < 2) continue;
    const auto device = split(words[2], ':');
    const auto number = [](std::string_view text) {
      return parse_integer<uint32_t>(text).value_or(0);
    };
    mounts.push_back({{makedev(number(device.front()), number(device.back())), number(words[0])},
                      unescape(words[4]),
                      std::string(dash[1]),
                      seen_by});
  }
}

}  // namespace

bool Mount::is_served() const {
  constexpr std::array served = {"fuse", "nfs", "cifs", "smb", "ceph", "9p", "virtiofs", "lustre"};
  return std::ranges::any_of(served, [this](const char* name) { return type.starts_with(name); });
}

std::vector<Mount> list_mounts() {
  namespace fs = std::filesystem;
  std::vector<Mount> mounts;
  add_table("/proc/self", 0, mounts);
  std::error_code error;
  std::set<fs::path> namespaces = {fs::read_symlink("/proc/self/ns/mnt", error), {}};
  for (fs::directory_iterator each("/proc", error), end; each != end; each.increment(error)) {
    const auto pid = parse_integer<uint32_t>(each->path().filename().native());
    if (pid && namespaces.insert(fs::read_symlink(each->path() / "ns/mnt", error)).second) {
      add_table(each->path(), *pid, mounts);
    }
  }
  return mounts;
}

Mount find_mount(const std::vector<Mount>& mounts, MountKey key) {
  // Overlays and btrfs give their files other devices than their mounts'.
  const auto found = std::ranges::find_if(mounts, [key](const Mount& mount) {
    return mount.key.device == key.device || mount.key.mount_id == key.mount_id;
  });
  Mount mount = found != mounts.end() ? *found : Mount();
  mount.key = key;
  return mount;
}

}  // namespace wick::sandbox
