// Every setting of `wick agent`, which a reload and `wick doctor` check in the same way.
#pragma once

#include "cli/sampling_flags.hpp"
#include "cli/server_flags.hpp"
#include "serve/listener.hpp"

namespace wick::cli {

struct AgentOptions {
  agent::SessionOptions session;
  delivery::DeliveryOptions delivery;
  std::optional<serve::Address> metrics;
};

class AgentFlags {
 public:
  void declare(Settings& settings);

  // Checks all that can be checked without starting anything.
  [[nodiscard]] Result<AgentOptions> options(const Settings& settings) const;

 private:
  SamplingFlags sampling_{19, true};
  DeliveryFlags delivery_;
  std::optional<serve::Address> metrics_;
  Duration interval_ = std::chrono::seconds(15);
  size_t max_series_ = 1000;
};

}  // namespace wick::cli
