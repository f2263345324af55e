// The settings that `agent` and `record` share: scope, rate and labels.
#pragma once

#include "agent/session.hpp"
#include "cli/discovery_flags.hpp"
#include "cli/settings.hpp"

namespace wick::cli {

class SamplingFlags {
 public:
  // Otherwise one type is collected, in place of CPU.
  SamplingFlags(uint32_t default_rate, bool adds_to_cpu) : adds_to_cpu_(adds_to_cpu) {
    options_.sampler.rate = default_rate;
  }

  void declare(Settings& settings);

  [[nodiscard]] Result<agent::SessionOptions> options(const Settings& settings) const;

 private:
  [[nodiscard]] Result<> choose_scope(const Settings& settings, sampler::Options& sampler) const;

  agent::SessionOptions options_;
  bool adds_to_cpu_;
  std::vector<ProfileType> types_;
  std::vector<uint32_t> pids_;
  std::string cgroup_;
  DiscoveryFlags discovery_;
};

}  // namespace wick::cli
