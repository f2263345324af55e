#include "status/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>

#include "base/fd.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace wick::status {
namespace {

constexpr uint64_t longest_watchdog_us = uint64_t{86'400} * 1'000'000;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

ServiceManager::ServiceManager() : socket_(variable("NOTIFY_SOCKET")) {
  if (socket_.starts_with('@')) {
    socket_[0] = '\0';
  } else if (!socket_.starts_with('/')) {
    socket_.clear();
  }
  if (socket_.size() > sizeof sockaddr_un::sun_path) socket_.clear();
  const std::string_view watched = variable("WATCHDOG_PID");
  if (socket_.empty() || (!watched.empty() && parse_integer<pid_t>(watched) != getpid())) return;
  const uint64_t period = parse_integer<uint64_t>(variable("WATCHDOG_USEC")).value_or(0);
  watchdog_ = std::chrono::microseconds(std::min(period, longest_watchdog_us));
}

void ServiceManager::reloading() const {
  const auto now = steady_now().time_since_epoch() / std::chrono::microseconds(1);
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now));
}

void ServiceManager::describe(std::string_view line) {
  if (line == described_) return;
  described_ = line;
  // A manager drops a message of more than 4 KiB.
  notify(fmt::format("STATUS={}", cut_utf8(printable(line), 1024)));
}

SteadyTime ServiceManager::feed_watchdog(SteadyTime now, bool alive) {
  if (watchdog_ == Duration::zero()) return SteadyTime::max();
  // Early if the caller is awake anyway, so that a long watchdog costs no wake-up of its own.
  if (now >= fed_at_ + watchdog_ / 4) {
    if (alive) notify("WATCHDOG=1");
    fed_at_ = now;
  }
  return fed_at_ + watchdog_ / 2;
}

void ServiceManager::notify(std::string_view message) const {
  if (socket_.empty()) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_.copy(address.sun_path, sizeof address.sun_path);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + socket_.size());
  const Fd fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  // A lost READY fails the unit, so a busy manager is worth a short wait.
  const timeval patience{.tv_sec = 1};
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (sendto(fd.get(), message.data(), message.size(), MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&address), size) < 0) {
    log::debug("{}", fail_errno("cannot notify the service manager").value().message);
  }
}

}  // namespace wick::status
