// systemd's notification protocol: readiness, reloads and the watchdog. Does nothing without
// NOTIFY_SOCKET. One thread, but any for what is const. It is one datagram, so libsystemd is not
// worth its resident memory.
#pragma once

#include <string>
#include <string_view>

#include "base/time.hpp"

namespace wick::status {

class ServiceManager {
 public:
  // Reads the environment.
  ServiceManager();

  bool is_listening() const { return !socket_.empty(); }

  void ready() const { notify("READY=1"); }
  void reloading() const;
  void stopping() const { notify("STOPPING=1"); }

  // The line that `systemctl status` shows. Sent only when it changes.
  void describe(std::string_view line);

  // Call at every wake-up, and again by the time returned. Without `alive` the watchdog is left to
  // run out.
  SteadyTime feed_watchdog(SteadyTime now, bool alive);

 private:
  void notify(std::string_view message) const;

  std::string socket_;
  Duration watchdog_{};
  SteadyTime fed_at_;
  std::string described_;
};

}  // namespace wick::status
