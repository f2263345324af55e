// Asks whether a server would take profiles, without storing any. One thread.
#pragma once

#include "pyroscope/connection.hpp"

namespace wick::pyroscope {

// Accepted if an empty push got past the credentials and the tenant to Pyroscope itself.
Reply ping(Connection& connection, Protocol protocol);

}  // namespace wick::pyroscope
