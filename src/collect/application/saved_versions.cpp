#include "application/saved_versions.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <sstream>

#include "application/digest.hpp"
#include "base/log.hpp"
#include "process/family.hpp"

namespace wick::application {
namespace {

constexpr size_t max_saved = 4096;

// Other users may be able to write in the state directory.
std::string read_own_file(const std::string& path) {
  const auto file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status{};
  if (!file || fstat(file->get(), &status) != 0 || status.st_uid != geteuid()) return {};
  return read_all(file->get(), 64 * max_saved).value_or("");
}

}  // namespace

SavedVersions::SavedVersions(const std::string& state_dir)
    : path_(state_dir.empty() ? "" : state_dir + "/.wick-versions"),
      boot_(read_file("/proc/sys/kernel/random/boot_id", 64).value_or("")) {
  std::istringstream lines(read_own_file(path_));
  Saved saved;
  for (uint32_t pid = 0; lines >> pid >> saved.process >> saved.version;) {
    by_pid_[pid] = {saved.process, printable(saved.version)};
  }
}

size_t SavedVersions::mark_of(const ProcessStart& start) const {
  VersionSum sum;
  sum.add(boot_, start.ticks ^ start.stack << 16);
  return sum.hash();
}

std::string SavedVersions::find(const ProcessStart& start) const {
  const auto found = by_pid_.find(start.pid);
  return found != by_pid_.end() && found->second.process == mark_of(start) ? found->second.version
                                                                           : "";
}

void SavedVersions::note(const ProcessStart& start, const std::string& version) {
  if (path_.empty() || version.empty() || by_pid_.size() >= max_saved || find(start) == version)
    return;
  by_pid_[start.pid] = {mark_of(start), version, true};
}

void SavedVersions::save() {
  const auto is_new = [](const auto& each) { return each.second.is_new; };
  if (by_pid_.size() < max_saved && std::ranges::none_of(by_pid_, is_new)) return;
  std::erase_if(by_pid_, [](const auto& each) { return process::has_ended(each.first); });
  if (std::ranges::none_of(by_pid_, is_new)) return;
  std::string text;
  for (auto& [pid, saved] : by_pid_) {
    text += fmt::format("{} {} {}\n", pid, saved.process, saved.version);
    saved.is_new = false;
  }
  const std::string draft = path_ + ".new";
  unlink(draft.c_str());
  const auto written =
      open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600).and_then([&](const Fd& file) {
        return write_all(file.get(), text);
      });
  if (written && rename(draft.c_str(), path_.c_str()) == 0) return;
  unlink(draft.c_str());
  log::debug("cannot write {}", path_);
}

}  // namespace wick::application
