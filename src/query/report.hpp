// The answer to `get`, before it is drawn as text or JSON. Any thread.
#pragma once

#include <optional>
#include <string>

#include "query/analysis.hpp"
#include "query/filter.hpp"
#include "query/source.hpp"

namespace wick::query {

struct Metadata {
  std::string service;  // empty: several, or not known
  std::string source;   // a ProfileSource's kind; empty for a profile just recorded
  ValueType measured;
  std::optional<TimeRange> range;
  std::optional<TimeRange> sampled;
  int64_t total = 0;
  int64_t unfiltered_total = 0;  // before stacks were focused on or hidden
};

// The average number of threads running, or waiting, over `range`. Only for profiles of time.
std::optional<double> cores(const Metadata& metadata, const std::optional<TimeRange>& range);

inline double percent(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

Metadata describe_profile(const Profile& profile);

struct Fetched {
  Profile profile;
  Metadata metadata;
};

// Selects and filters. What is left is never empty: that is a NoData problem.
[[nodiscard]] Answer<Fetched> fetch(const ProfileSource& source, const Selector& selector,
                                    const StackFilter& filter);

struct ReportOptions {
  size_t top = 10;
  size_t max_nodes = 16'384;
  Detail detail = Detail::Functions;
};

struct Report {
  Metadata metadata;
  std::vector<TopRow> top;
  FlameTree flame;
};

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options);

}  // namespace wick::query
