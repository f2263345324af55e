// What looks after a long run. Called on the collector's thread.
#pragma once

#include <optional>

#include "base/finding.hpp"
#include "base/time.hpp"
#include "status/report.hpp"

namespace wick::agent {

class Supervisor {
 public:
  virtual ~Supervisor() = default;

  // At each wake-up. Returns the latest time for the next.
  virtual SteadyTime on_wake() = 0;
  virtual void on_lost_samples(uint64_t count) = 0;
  // Since the last call.
  virtual void on_degradation(const status::Degradation& more) = 0;
  // With news if detail has just been shed or restored.
  virtual void on_memory(uint64_t used_bytes, const std::optional<Finding>& news) = 0;
  // It replaces the last of its check.
  virtual void on_finding(const Finding& finding) = 0;
  // The time to call Session::reload.
  virtual void on_reload() = 0;
};

}  // namespace wick::agent
