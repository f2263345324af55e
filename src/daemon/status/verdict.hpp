// Decides whether the agent is healthy: samples were taken lately, and reached where they go.
// Reads no clock. Any thread.
#pragma once

#include "delivery/delivery.hpp"
#include "status/report.hpp"

namespace wick::status {

// Each time is how long ago, by the steady clock, so that a clock step changes no verdict.
struct Vitals {
  Duration interval{};
  uint64_t windows = 0;
  Duration since_window{};  // or since the start
  std::optional<Duration> since_sample;
  std::optional<Duration> waiting_for_server;  // the first samples since it last answered
  std::optional<Duration> since_lost_sample;
  std::optional<Duration> since_dropped_window;
  std::optional<Duration> since_refusal;
  std::optional<Duration> since_throttling;
  delivery::DeliveryStats delivery;
  std::vector<Finding> others;

  bool has_server() const { return !delivery.upload.server.empty(); }
};

struct Assessment {
  State state = State::Starting;
  std::string summary;
  std::vector<Finding> findings;
};

// Past this with no window, the collector or the reporter is stuck.
Duration longest_silence(Duration interval);

Assessment assess(const Vitals& vitals);

}  // namespace wick::status
