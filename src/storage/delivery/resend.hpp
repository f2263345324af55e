// Sends a range of history again, leaving out what the server has. The caller's thread.
#pragma once

#include "delivery/destination.hpp"
#include "delivery/history_range.hpp"

namespace wick::delivery {

struct ResendReport {
  uint64_t windows = 0;
  // These three count profiles.
  uint64_t sent = 0;
  uint64_t skipped = 0;  // the server had them
  uint64_t refused = 0;
  uint64_t unreadable_windows = 0;
  uint64_t unclaimable_windows = 0;
  std::vector<std::string> refusals;  // the server's latest reason of each kind
};

// Without `force`, fails rather than send what the server cannot be asked about. It can always be
// run again. Fails with Gone if there is no history.
[[nodiscard]] Result<ResendReport> resend(const RangeSelection& selection, Destination destination,
                                          bool force);

}  // namespace wick::delivery
