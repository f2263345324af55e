// Every setting of `wick agent`, which a reload and `wick doctor` check in the same way.
#pragma once

#include "agent/daemon.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/server_flags.hpp"

namespace wick::cli {

class AgentFlags {
 public:
  void declare(Settings& settings);

  // Checks all that can be checked without starting anything.
  [[nodiscard]] Result<agent::DaemonOptions> options(const Settings& settings) const;

  std::string state_dir() const { return delivery_.options().state_dir; }

 private:
  SamplingFlags sampling_{19, true};
  DeliveryFlags delivery_;
  std::optional<http::Address> metrics_;
  Duration interval_ = std::chrono::seconds(15);
  size_t max_series_ = 1000;
};

}  // namespace wick::cli
