// What a running agent says of itself. Plain data.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/finding.hpp"
#include "base/time.hpp"
#include "profile/window.hpp"

namespace wick::status {

enum class State { Starting, Idle, Healthy, Unhealthy };

inline constexpr std::array state_names = {"starting", "idle", "healthy", "unhealthy"};

inline const char* name_of(State state) {
  return state_names.at(static_cast<size_t>(state));
}

// How readable some samples are.
struct Quality {
  uint64_t samples = 0;
  uint64_t incomplete_samples = 0;
  uint64_t frames = 0;  // of all samples, without process names and marks
  uint64_t unnamed_frames = 0;

  double whole_percent() const { return percent_without(incomplete_samples, samples); }
  double named_percent() const { return percent_without(unnamed_frames, frames); }

  static double percent_without(uint64_t part, uint64_t all) {
    return all == 0 ? 100 : 100 - 100 * static_cast<double>(part) / static_cast<double>(all);
  }
};

struct Service {
  std::string name;
  std::string runtime;
  double cores = 0;  // in the last window
  Quality quality;
  std::optional<WallTime> last_sampled;
  std::optional<WallTime> last_accepted;
  std::set<TypeName> types;  // that it has had data of
  std::vector<Gap> gaps;
};

struct Counters {
  uint64_t windows = 0;
  uint64_t samples = 0;
  uint64_t lost_samples = 0;
  uint64_t dropped_windows = 0;
  uint64_t accepted_requests = 0;
  uint64_t accepted_bytes = 0;
  uint64_t failed_requests = 0;
  uint64_t refused_requests = 0;
  uint64_t pending_windows = 0;
  uint64_t parked_windows = 0;
  uint64_t history_bytes = 0;
  uint64_t unwritten_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t reloads = 0;
  uint64_t evicted_tables = 0;
  uint64_t degraded_addresses = 0;
  uint64_t naming_failures = 0;
};

// What has been given up for want of room or time. As in Counters.
struct Degradation {
  uint64_t evicted_tables = 0;
  uint64_t degraded_addresses = 0;
  uint64_t naming_failures = 0;
};

// One of Counters, for JSON and for Prometheus.
struct CounterInfo {
  const char* name;
  uint64_t Counters::* value;
  bool only_grows;
  const char* help;
};

inline constexpr std::array<CounterInfo, 17> counter_table = {{
    {"windows", &Counters::windows, true, "Windows completed"},
    {"samples", &Counters::samples, true, "CPU samples taken"},
    {"lost_samples", &Counters::lost_samples, true, "Samples that there was no room for"},
    {"dropped_windows", &Counters::dropped_windows, true,
     "Windows that were pruned, unreadable or too large, and so never delivered"},
    {"accepted_requests", &Counters::accepted_requests, true, "Pushes that the server accepted"},
    {"accepted_bytes", &Counters::accepted_bytes, true, "Bytes in those pushes"},
    {"failed_requests", &Counters::failed_requests, true, "Pushes that failed and are retried"},
    {"refused_requests", &Counters::refused_requests, true, "Pushes refused for good"},
    {"pending_windows", &Counters::pending_windows, false, "Windows that wait for the server"},
    {"parked_windows", &Counters::parked_windows, false,
     "Undelivered windows that wait for a setting to change"},
    {"history_bytes", &Counters::history_bytes, false, "History on disk"},
    {"unwritten_bytes", &Counters::unwritten_bytes, false, "History that waits for the disk"},
    {"memory_bytes", &Counters::memory_bytes, false, "The agent's heap and BPF maps"},
    {"reloads", &Counters::reloads, true, "Reloads that have ended, well or not"},
    {"evicted_tables", &Counters::evicted_tables, true,
     "Unwind tables, each for 64 KiB of code, that were dropped for room"},
    {"degraded_addresses", &Counters::degraded_addresses, true,
     "Addresses whose source lines or names were not looked up, for want of time or memory or "
     "since their file had changed"},
    {"naming_failures", &Counters::naming_failures, true,
     "Times that reading names crashed or ran out of time"},
}};

struct Report {
  State state = State::Starting;
  std::string summary;  // why it is in that state
  std::string version;
  int pid = 0;
  uint32_t rate = 0;
  Duration interval{};
  std::string server;  // without credentials; empty if there is none
  WallTime now;
  WallTime started;
  std::optional<WallTime> last_sampled;
  std::optional<WallTime> last_accepted;
  std::optional<WallTime> history_start;  // of the oldest window on disk
  Counters counters;
  std::vector<Finding> findings;  // the worst first; none is Ok
  std::vector<Service> services;  // the busiest first
};

}  // namespace wick::status
