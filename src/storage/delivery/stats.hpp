// What the uploader has done since it started. Each profile, or piece of one, counts as a request,
// also where several share one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "pyroscope/reply.hpp"

namespace wick::delivery {

struct UploadStats {
  std::string server;  // without credentials; empty if there is none
  uint64_t accepted_requests = 0;
  uint64_t accepted_bytes = 0;
  uint64_t failed_requests = 0;   // to be sent again
  uint64_t refused_requests = 0;  // given up; the data stays in history
  uint64_t unreadable_windows = 0;
  std::optional<WallTime> last_accepted;
  std::optional<WallTime> outage_since;
  bool is_throttled_out = false;  // that outage is of a server that answers, with a 429
  std::optional<SteadyTime> refused_at;
  std::optional<SteadyTime> throttled_at;

  // The rest is free of secrets.
  std::string last_problem;
  std::string last_refusal;
  std::string last_throttling;
  std::string last_limit;          // that parked a series
  std::string last_out_of_window;  // that parked a window
  // Why no request of the newest window that was answered was accepted.
  std::optional<pyroscope::Reply> newest_refusal;
};

}  // namespace wick::delivery
