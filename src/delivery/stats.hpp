// What the uploader has done since it started. A request carries one profile, or a piece of one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.hpp"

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
  std::optional<SteadyTime> refused_at;
  bool refuses_newest = false;  // no request of the newest window that was answered was accepted
  std::string last_problem;     // free of secrets
  std::string last_refusal;     // likewise
};

}  // namespace wick::delivery
