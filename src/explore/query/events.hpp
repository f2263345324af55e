// What befell services in a range: deploys, crashes, OOM kills, throttling, and the times when
// nothing was collected. One thread. It keeps the newest 200, and looks for the causes of 20.
#pragma once

#include "query/timeline.hpp"

namespace wick::query {

enum class EventKind : uint8_t { Deploy, Crash, OomKill, Throttling, Outage };

// What a list of causes is of.
enum class CauseKind : uint8_t { None, Cpu, PageFaults, MemoryGrowth, InUse };

struct Cause {
  Site function;
  double percent = 0;
};

struct Event {
  EventKind kind = EventKind::Deploy;
  TimeRange time;  // of no length for a single moment
  std::string service;
  std::string instance;
  std::string version;
  std::string previous_version;

  int64_t count = 1;  // alike, and at most a minute apart
  uint32_t pid = 0;
  std::string signal;
  std::string thread;
  std::string endpoint;
  std::string trace_id;
  std::vector<Site> stack;       // from the leaf; of an OOM kill, what asked for the last memory
  std::optional<Site> function;  // its innermost of the application's

  std::optional<double> limit;  // in bytes or cores
  Duration held{};              // summed over CPUs
  CauseKind evidence = CauseKind::None;
  std::vector<Cause> causes;
  bool may_be_idle = false;  // an outage that a server shows only as silence
};

struct Events {
  Metadata metadata;
  std::vector<Event> list;  // the oldest first
};

// An empty list is an answer, unless the selector matches no samples at all.
[[nodiscard]] Result<Events> find_events(const ProfileSource& source, const Selector& selector,
                                         const ReportOptions& options);

}  // namespace wick::query
