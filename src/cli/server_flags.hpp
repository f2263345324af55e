// The settings that say how to reach Pyroscope, and those of the agent's history and pushes.
#pragma once

#include "cli/settings.hpp"
#include "delivery/delivery.hpp"
#include "pyroscope/server.hpp"

namespace wick::cli {

// With no --server, `server.url` stays empty. Connection::open checks the values.
void declare_server_flags(Settings& settings, pyroscope::ServerOptions& server);

class DeliveryFlags {
 public:
  // The server's flags, --protocol and --state-dir.
  void declare_sending(Settings& settings);
  // Those, and what an agent does with its history.
  void declare(Settings& settings);

  // For Delivery::start, which checks them.
  delivery::DeliveryOptions options() const;

 private:
  pyroscope::ServerOptions server_;
  delivery::DeliveryOptions options_;
};

}  // namespace wick::cli
