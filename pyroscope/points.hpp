// Sums over time, exact to the millisecond on each of the server's storages. One thread. Holds up
// to 4 million points until all replies are in.
#pragma once

#include "profile/profile.hpp"
#include "pyroscope/query_client.hpp"

namespace wick::pyroscope {

struct PointsQuery {
  std::string type_id;
  std::vector<std::string> group_by;
  // No point spans a multiple of `step` from `origin`. Both are in milliseconds.
  int64_t origin = 0;
  int64_t step = 0;
};

inline constexpr std::string_view points_method = "SelectSeries";

// A request for the scope's points, `step` milliseconds apart, and for one more at each end.
std::string encode_points_request(const PointsQuery& query, const Scope& scope, int64_t step);

// `span` is the step, or a part of it: there are some dozens of points at least.
using VisitPoint = std::function<Result<>(const Labels& group, Span span, int64_t sum)>;

// Visits only points that have samples.
[[nodiscard]] Result<> read_points(QueryClient& client, const PointsQuery& query,
                                   std::vector<Scope> scopes, const VisitPoint& visit);

}  // namespace wick::pyroscope
