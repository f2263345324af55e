#include "sandbox/sandbox.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <set>

#include "base/log.hpp"

namespace wick::sandbox {
namespace {

constexpr size_t many_stalls = 8;
constexpr size_t max_stalls = 16;

std::string describe(const Mount& mount) {
  if (mount.point.empty()) {
    return fmt::format("a detached mount of device {}:{}", major(mount.key.device),
                       minor(mount.key.device));
  }
  return printable(
      fmt::format("{} ({}{})", mount.point, mount.type,
                  mount.seen_by != 0 ? fmt::format(", as process {} sees it", mount.seen_by) : ""));
}

}  // namespace

Result<> Sandbox::prepare() {
  const auto prepared = openers_.prepare().and_then([this] { return parsers_.prepare(); });
  if (prepared) return {};
  return with_context(prepared.error(), "cannot start the processes that read files");
}

std::unique_lock<std::mutex> Sandbox::lock_stalls() {
  std::unique_lock lock(mutex_);
  std::erase_if(stalls_, [](const Stall& stall) { return stall.helper->has_replied(); });
  if (stalls_.size() < many_stalls) served_devices_.clear();
  return lock;
}

Result<std::unique_ptr<Launcher::Child>> Sandbox::launch(Role role, const ChildOptions& options,
                                                         int own_file) {
  const auto lock = lock_stalls();
  if (stalls_.size() >= max_stalls) return fail(ErrorKind::Unavailable, "too many mounts are hung");
  auto child = (role == Role::Opener ? openers_ : parsers_).launch(options, own_file);
  if (!child && !std::exchange(warned_of_launch_, true)) {
    log::warning("cannot start a process that reads files: {}", child.error().message);
  }
  return child;
}

void Sandbox::set_aside(std::shared_ptr<Helper> helper, Duration asleep) {
  Stall stall{.mounts = helper->suspects(), .since = steady_now() - asleep};
  stall.helper = std::move(helper);
  const auto lock = lock_stalls();
  stalls_.push_back(std::move(stall));
  if (stalls_.size() < many_stalls) return;
  served_devices_.clear();
  for (const Mount& mount : list_mounts()) {
    if (mount.is_served()) served_devices_.push_back(mount.key.device);
  }
}

std::vector<uint64_t> Sandbox::refused_devices(Duration patience) {
  const auto lock = lock_stalls();
  std::vector<uint64_t> devices = served_devices_;
  for (const Stall& stall : stalls_) {
    const bool is_overdue = steady_now() - stall.since >= patience;
    for (const Mount& mount : stall.mounts) {
      if (stall.is_hung() || (is_overdue && mount.is_served())) devices.push_back(mount.key.device);
    }
  }
  return devices;
}

Sandbox::Health Sandbox::health_of(uint64_t device) {
  const auto lock = lock_stalls();
  for (const Stall& stall : stalls_) {
    const auto is_it = [device](const Mount& mount) { return mount.key.device == device; };
    if (std::ranges::any_of(stall.mounts, is_it))
      return stall.is_hung() ? Health::Hung : Health::Slow;
  }
  return std::ranges::count(served_devices_, device) != 0 ? Health::Hung : Health::Answering;
}

bool Sandbox::has_stuck_helpers() {
  const auto lock = lock_stalls();
  return !stalls_.empty();
}

Finding Sandbox::finding() {
  const auto lock = lock_stalls();
  std::set<std::string> hung;
  for (const Stall& stall : stalls_) {
    std::set<std::string> suspects;
    for (const Mount& mount : stall.mounts) suspects.insert(describe(mount));
    if (stall.is_hung() && !suspects.empty())
      hung.insert(fmt::format("{}", fmt::join(suspects, " or ")));
  }
  if (hung.empty()) return {Severity::Ok, "mounts", "every mount answers again"};
  return {Severity::Warning, "mounts",
          fmt::format("no answer from {}: code on {} is sampled, but may lack names and callers",
                      fmt::join(hung, ", "),
                      stalls_.size() >= many_stalls ? "any FUSE or network mount"
                      : hung.size() > 1             ? "them"
                                                    : "it"),
          "Bring back its server or disk, or unmount it by force. Wick needs no restart."};
}

}  // namespace wick::sandbox
