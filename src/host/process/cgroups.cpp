#include "process/cgroups.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <ranges>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::process {
namespace {

constexpr size_t max_table_bytes = 32 << 20;

// The version 1 hierarchy that has one of these comma-separated controllers, or 0.
uint32_t hierarchy_with(std::string_view controllers) {
  const auto wanted = split(controllers, ',');
  const std::string table = read_file("/proc/self/cgroup", max_table_bytes).value_or("");
  for (const std::string_view line : split(table, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && std::ranges::count(wanted, split(fields[1], ',').front()) > 0) {
      return parse_integer<uint32_t>(fields[0]).value_or(0);
    }
  }
  return 0;
}

uint32_t hierarchy_mounted_from(dev_t device) {
  const std::string wanted = fmt::format("{}:{}", major(device), minor(device));
  const std::string mounts = read_file("/proc/self/mountinfo", max_table_bytes).value_or("");
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() > 2 && fields[2] == wanted) return hierarchy_with(fields.back());
  }
  return 0;
}

std::optional<Cgroup> cgroup_at(const std::string& path) {
  struct statfs system{};
  struct stat status{};
  if (statfs(path.c_str(), &system) != 0 || stat(path.c_str(), &status) != 0 ||
      !S_ISDIR(status.st_mode)) {
    return std::nullopt;
  }
  if (system.f_type == CGROUP2_SUPER_MAGIC) return Cgroup{0, status.st_ino};
  const uint32_t hierarchy =
      system.f_type == CGROUP_SUPER_MAGIC ? hierarchy_mounted_from(status.st_dev) : 0;
  if (hierarchy == 0) return std::nullopt;
  return Cgroup{hierarchy, status.st_ino};
}

}  // namespace

Result<Cgroup> find_cgroup(const std::string& path) {
  for (const char* mount :
       {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/systemd/"}) {
    const auto cgroup = path.empty() ? std::nullopt : cgroup_at(mount + path);
    if (cgroup) return *cgroup;
  }
  return fail(ErrorKind::Invalid,
              "\"{}\" is not a cgroup; give a directory such as "
              "/sys/fs/cgroup/system.slice/nginx.service",
              path);
}

uint32_t naming_hierarchy() {
  // A host without systemd may lack the first, but runtimes use every controller.
  const uint32_t systemd = hierarchy_with("name=systemd");
  return systemd != 0 ? systemd : hierarchy_with("cpu,memory,pids");
}

std::optional<std::string> service_unit(std::string_view cgroup_path) {
  const auto names = split(cgroup_path, '/');
  for (std::string_view name : std::views::reverse(names)) {
    if (name.ends_with(".scope") || name.ends_with(".slice")) break;
    if (!name.ends_with(".service")) continue;
    // systemd escapes names that could be taken for a controller's files.
    if (name.starts_with('_')) name.remove_prefix(1);
    if (name != ".service") return std::string(name);
  }
  return std::nullopt;
}

}  // namespace wick::process
