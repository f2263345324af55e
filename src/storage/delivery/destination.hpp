// A server and tenant that windows are sent to. One thread, except for cancelling the connection.
#pragma once

#include <string>

#include "delivery/retry.hpp"
#include "pyroscope/connection.hpp"

namespace wick::delivery {

struct Destination {
  [[nodiscard]] static Result<Destination> open(const pyroscope::ServerOptions& server,
                                                pyroscope::Protocol protocol, Backoff backoff);

  std::string name;  // the URL, then what selects the tenant; holds no secret
  pyroscope::Connection connection;
  pyroscope::Protocol protocol = pyroscope::Protocol::Push;
  Backoff backoff;
  std::vector<std::string> pushed_labels;  // of samples, besides the usual ones
};

// Whether `name` is `earlier` with a user added, as when a server begins to ask for a password.
bool only_adds_user(std::string_view earlier, std::string_view name);

}  // namespace wick::delivery
