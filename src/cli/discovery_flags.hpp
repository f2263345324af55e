// The settings that decide labels: fixed values, where to find containers, and rules.
#pragma once

#include <string>
#include <vector>

#include "cli/settings.hpp"
#include "discovery/options.hpp"

namespace wick::cli {

class DiscoveryFlags {
 public:
  void declare(Settings& settings);

  [[nodiscard]] Result<discovery::Options> options() const;

 private:
  void declare_rules(Settings& settings);

  discovery::Options options_;
  Labels named_;  // by a flag of their own, which wins over --label
  std::vector<discovery::Rule> renames_;
  std::vector<discovery::Rule> rules_;
  bool has_named_rule_ = false;
};

}  // namespace wick::cli
