// Counts what the server answers, and logs the little of it that an operator needs. Any thread.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "delivery/stats.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

class Health {
 public:
  explicit Health(std::string url) : url_(std::move(url)) {}

  void accepted(size_t bytes);
  void failed(const pyroscope::Reply& reply);
  void refused(std::string_view service, std::string_view problem, SteadyTime now);
  void unreadable(const Error& error, SteadyTime now);

  // Called after each round; only a change is logged.
  void down(const pyroscope::Reply& reply, SteadyTime now);
  void up(SteadyTime now);

  UploadStats stats() const;

 private:
  struct Outage {
    SteadyTime since;
    bool announced = false;
    bool blamed_on_settings = false;
    bool warned_of_age = false;
  };

  const std::string url_;
  mutable std::mutex mutex_;
  UploadStats stats_;
  std::optional<Outage> outage_;
  // A server that flaps, or refuses a whole backlog, must not flood the log.
  SteadyTime next_outage_line_;
  SteadyTime next_refusal_line_;
  SteadyTime next_unreadable_line_;
};

}  // namespace wick::delivery
