// What happened when, below the length of a window: a heat map, a timeline by thread, the times
// that one function kept a thread busy, and the longest waits. One thread. It reads at most the
// last 15 minutes of a range.
#pragma once

#include "query/report.hpp"

namespace wick::query {

inline constexpr Duration longest_moments = std::chrono::minutes(15);
inline constexpr Duration heat_row = std::chrono::milliseconds(50);

// A stretch of one thread's time.
struct Episode {
  TimeRange time;
  Site function;
  std::string service;
  std::string thread;
  std::string endpoint;
  std::string trace_id;
  size_t times = 1;  // that the function has one as unlikely
};

struct ThreadRow {
  std::string name;
  int64_t total = 0;
  std::map<int64_t, int64_t> steps;
};

struct Moments {
  Metadata metadata;
  WallTime start;                   // on a whole second
  std::map<int64_t, int64_t> heat;  // by heat_row from the start
  Duration step{};
  std::vector<ThreadRow> threads;  // the busiest first
  std::vector<Episode> bursts;     // these two: the longest first
  std::vector<Episode> waits;
  std::optional<ProfileType> waits_type;  // nothing if none were collected
};

[[nodiscard]] Result<Moments> find_moments(const Gate& gate, Request request,
                                           const ReportOptions& options);

}  // namespace wick::query
