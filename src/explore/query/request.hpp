// What a caller asks for, and the gate that every query passes to reach a source.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "query/filter.hpp"
#include "query/source.hpp"

namespace wick::query {

struct Request {
  std::string service;
  std::optional<TypeName> type;
  Labels labels;  // with the project

  RangeRequest range;
  bool range_given = false;
  std::string around;
  std::optional<Duration> window;
  bool is_exact = false;

  FilterPatterns filter;
  std::optional<ReportOptions> view;  // if the answer shows only these tables and this graph
  double peak_percent = 0;            // 0: all intervals
  std::optional<Duration> step;  // of a timeline, or of the intervals that a peak is chosen from
};

// Applies one caller's rights and the plans, at one moment. One thread.
class Gate {
 public:
  // With no `projects` the caller may read all. The arguments outlive the gate.
  Gate(const ProfileSource& source, const Plans& plans,
       const std::set<std::string>* projects = nullptr);

  const ProfileSource& source() const { return source_; }
  const Plans& plans() const { return plans_; }
  const std::set<std::string>* projects() const { return projects_; }
  WallTime now() const { return now_; }

  // Not yet admitted.
  [[nodiscard]] Result<Selector> selector(const Request& request) const;

  // Ties the selector to a project that the caller may read, and gives it its plan.
  [[nodiscard]] Result<Selector> authorize(Selector selector) const;

  // As authorize, and the plan allows the range.
  [[nodiscard]] Result<Selector> admit(Selector selector) const;
  [[nodiscard]] Result<Selector> admit(const Request& request) const;

  // A range that ends now would gain the window that is still open. This is how far to move it
  // back, so that it ends where that window starts. It is 0 for a range with a fixed start.
  [[nodiscard]] Result<Duration> time_not_stored(const Request& request,
                                                 const Selector& admitted) const;
  // Cuts a range that still ends now there instead.
  [[nodiscard]] Result<Selector> without_open_window(const Request& request,
                                                     Selector admitted) const;

 private:
  Result<void> check_other_plans(const Selector& selector) const;

  const ProfileSource& source_;
  const Plans& plans_;
  const std::set<std::string>* projects_;
  WallTime now_;
};

}  // namespace wick::query
