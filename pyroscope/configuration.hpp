// What a server's published configuration says that changes how it is read. Any thread. It shows
// the limits of tenants that have none of their own.
#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"

namespace wick::pyroscope {

inline constexpr const char* configuration_path = "/api/v1/status/config";

struct Configuration {
  bool is_known = false;
  // Whether a selector without a service misses new pushes, as on v2 storage.
  bool index_lags = true;
  std::optional<Duration> oldest_push;  // the age past which a profile is refused, if any is
  std::optional<Duration> reach;        // how far back it has data and lets it be read, if limited
  std::string_view reach_setting;
};

// Any other text gives the defaults above, which are safe with every server.
Configuration parse_configuration(std::string_view yaml);

}  // namespace wick::pyroscope
