#include "pyroscope/lookup.hpp"

#include <cmath>

#include "pyroscope/labels.hpp"
#include "pyroscope/points.hpp"
#include "pyroscope/selector.hpp"
#include "pyroscope/type_ids.hpp"
#include "pyroscope/wire_labels.hpp"

namespace wick::pyroscope {

std::vector<MakeCall> lookup_calls(const Profile& profile, const std::set<std::string>& other_names,
                                   WallTime from, WallTime to) {
  using namespace std::chrono_literals;
  const PointsQuery query{type_id_of(profile)};
  // The margins matter: v1 storage answers nothing for a range of no length, and picks its blocks
  // by the range as it is sent.
  const Span span = Span::of(from - 1s, to + 1s);

  // Without the producer's label, which the first release did not send.
  Labels series = series_labels(profile.labels);
  for (const std::string& name : other_names) {
    // /ingest adds this one itself.
    if (name != "app_name") series.emplace(label_name(name), "");
  }
  std::vector<MakeCall> calls;
  for (const Labels& labels : std::set{series, ingested_labels(series)}) {
    calls.emplace_back([query, span, selector = selector_text(labels)](bool starts_early) {
      // Dual storage moves the grid of a range that it cuts in two, which no step of 1 ms feels.
      return querier_call(points_method,
                          encode_points_request(query, {selector, span, "", starts_early}, 1),
                          1 << 20);
    });
  }
  return calls;
}

std::optional<std::set<Labels>> stored_series(Connection& connection, const Profile& profile,
                                              const std::set<std::string>& keys, WallTime time) {
  using namespace std::chrono_literals;
  const PointsQuery query{type_id_of(profile), {keys.begin(), keys.end()}};
  const MakeCall make = [&](bool starts_early) {
    const Scope scope{selector_text(series_labels(profile.labels)), Span::of(time - 1s, time + 1s),
                      "", starts_early};
    return querier_call(points_method, encode_points_request(query, scope, 1), 1 << 20);
  };
  const Reply answer = send_queries(connection, {&make, 1}).front().reply;
  querier::PointsReply reply;
  if (answer.verdict != Verdict::Accepted || !reply.ParseFromString(answer.body))
    return std::nullopt;
  std::set<Labels> stored;
  for (const auto& series : reply.series()) {
    for (const auto& point : series.points()) {
      if (point.time() == time.time_since_epoch() / 1ms && point.value() > 0)
        stored.insert(labels_of(series.labels()));
    }
  }
  return stored;
}

bool add_totals(const std::string& body, Totals& totals) {
  querier::PointsReply reply;
  if (!reply.ParseFromString(body)) return false;
  for (const auto& series : reply.series()) {
    for (const auto& point : series.points()) {
      int64_t& total = totals[Millisecond(std::chrono::milliseconds(point.time()))];
      if (!(std::abs(point.value()) < 0x1p62) ||
          __builtin_add_overflow(total, std::llround(point.value()), &total)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace wick::pyroscope
