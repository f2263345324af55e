// Counts what the server answers, and logs the little of it that an operator needs. Any thread.
// Remembers 1,024 services.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/lru.hpp"
#include "delivery/stats.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

class Health {
 public:
  explicit Health(std::string url = {}) : stats_{.server = std::move(url)} {}

  // What was known of another server is forgotten. The counts go on.
  void set_server(const std::string& url);

  // `window` grows with the order of writing.
  void accepted(uint64_t window, const std::string& service, size_t bytes);
  void failed(const pyroscope::Reply& reply, size_t profiles, SteadyTime now);
  // Turned away until something changes on the server.
  void parked(uint64_t window, const pyroscope::Reply& reply, SteadyTime now);
  void refused(uint64_t window, std::string_view service, std::string_view problem, SteadyTime now);
  void unreadable(const Error& error, SteadyTime now);

  // Called after each round; only a change is logged.
  void down(const pyroscope::Reply& reply, SteadyTime now);
  void up(SteadyTime now);

  UploadStats stats() const;
  std::optional<WallTime> last_accepted(const std::string& service) const;

 private:
  static constexpr size_t max_services = 1024;

  struct Outage {
    SteadyTime since;
    bool announced = false;
    bool blamed_on_settings = false;
    bool warned_of_age = false;
  };

  void note_refusal(uint64_t window, const pyroscope::Reply& reply);

  mutable std::mutex mutex_;
  UploadStats stats_;
  mutable Lru<std::string, WallTime> accepted_at_{max_services};
  uint64_t newest_answered_ = 0;
  std::optional<Outage> outage_;
  // A server that flaps, or refuses a whole backlog, must not flood the log.
  SteadyTime next_outage_line_;
  SteadyTime next_refusal_line_;
  SteadyTime next_unreadable_line_;
  std::map<pyroscope::Verdict, SteadyTime> next_limit_line_;
};

}  // namespace wick::delivery
