// The server lays a grid of steps from a request's start, and each point sums the step that ends at
// it. Three of its habits shape a request:
//
// - v1 storage picks blocks by the start as sent, so the first point may lack data, and a request
//   of one point gets none. So the first point lies just before the span, and is dropped.
// - It moves the start by itself: to its lookback, and on dual storage to where v2 data begins. The
//   grid moves with it, which shows as points off the expected one. Those are asked for again.
// - It drops what comes after its last whole step. So the request ends a step late, and a
//   moved grid always shows. A short step keeps both margins cheap.

#include "pyroscope/points.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "pyroscope/selector.hpp"
#include "pyroscope/wire_labels.hpp"

namespace wick::pyroscope {
namespace {

constexpr int64_t second_ms = 1000;
constexpr int64_t least_points = 50;
constexpr size_t max_points = 4'000'000;
constexpr int max_rounds = 100;

struct Point {
  const Labels* group = nullptr;
  Span span;
  int64_t sum = 0;
  bool is_on_grid = true;
  uint32_t selector = 0;  // into its run's
};

// Parts that are each a whole number of steps, or lie within one.
std::vector<Span> runs_of(Span span, const PointsQuery& query, int64_t longest_request) {
  const int64_t longest = std::max(longest_request - longest_request / 24, second_ms);
  std::vector<Span> runs;
  for (int64_t at = span.from; at < span.to; at = runs.back().to) {
    const int64_t room = std::min(span.to - at, longest);
    const int64_t to_boundary = query.step - (at - query.origin) % query.step;
    int64_t length = room / query.step * query.step;
    if (to_boundary < query.step || length == 0) {
      // Whole seconds, which can be divided.
      length = std::min(room, to_boundary);
      if (length > second_ms) length -= length % second_ms;
    }
    runs.push_back({at, at + length});
  }
  return runs;
}

// Whole seconds if possible, since a server that splits queries by itself keeps only those in line.
int64_t server_step(Span run, const PointsQuery& query) {
  if (run.length() < second_ms) return 1;
  const int64_t unit = std::min(run.length(), query.step);
  const int64_t least_parts = (least_points * unit + run.length() - 1) / run.length();
  for (const int64_t grain : {second_ms, int64_t{1}}) {
    for (int64_t parts = least_parts; parts <= 2 * least_parts; ++parts) {
      if (unit % (parts * grain) == 0) return unit / parts;
    }
  }
  return unit;
}

class PointsReader {
 public:
  PointsReader(QueryClient& client, const PointsQuery& query) : client_(client), query_(query) {}

  Result<> read(std::vector<Scope> scopes, const VisitPoint& visit) {
    for (int round = 0; !scopes.empty(); ++round) {
      if (round == max_rounds) return client_.unreadable();
      TRY(client_.ask({.name = points_method,
                       .encode = std::bind_front(&PointsReader::encode, this),
                       .read = std::bind_front(&PointsReader::decode, this),
                       .cut = std::bind_front(&PointsReader::cut, this)},
                      std::exchange(scopes, {})));
      for (auto& [span, run] : std::exchange(runs_, {})) {
        const int64_t good_until = TRY(settle(span, run, scopes));
        for (const Point& point : run.points) {
          if (point.span.from >= span.from && point.span.to <= good_until)
            TRY(visit(*point.group, point.span, point.sum));
        }
      }
    }
    return {};
  }

 private:
  // Every selector's share of one span. A grid that has moved for one has moved for all.
  struct Run {
    std::vector<std::string> selectors;
    std::vector<Point> points;
  };

  bool is_exact(Span span) const {
    return std::ranges::any_of(
        exact_, [&](Span each) { return each.from <= span.from && span.to <= each.to; });
  }

  int64_t step_of(Span run) const { return is_exact(run) ? 1 : server_step(run, query_); }

  std::vector<Span> cut(const Scope& scope, int64_t longest) const {
    const Span span = scope.span;
    return is_exact(span) ? chop(span, longest - 1) : runs_of(span, query_, longest);
  }

  std::string encode(const Scope& scope) const {
    return encode_points_request(query_, scope, step_of(scope.span));
  }

  Result<Method::Read> decode(const Scope& scope, const std::string& body) {
    querier::PointsReply reply;
    if (!reply.ParseFromString(body)) return client_.unreadable();
    const int64_t step = step_of(scope.span);
    Run& run = runs_[scope.span];
    run.selectors.push_back(scope.selector);
    for (const auto& series : reply.series()) {
      const Labels* group = &*groups_.insert(group_of(labels_of(series.labels()))).first;
      for (const auto& point : series.points()) {
        if (!(std::abs(point.value()) < 0x1p62)) return client_.unreadable();
        if (point.value() < 1 || point.time() < scope.span.from ||
            point.time() >= scope.span.to + step) {
          continue;
        }
        const int64_t end = point.time() + 1;
        run.points.push_back({group,
                              {end - step, end},
                              std::llround(point.value()),
                              (end - scope.span.from) % step == 0,
                              static_cast<uint32_t>(run.selectors.size() - 1)});
      }
      points_ += series.points_size();
    }
    if (points_ <= max_points) return Method::Read::Whole;
    return fail(ErrorKind::Invalid, "too many series; ask for a shorter range or add a label");
  }

  Labels group_of(const Labels& stored) const {
    Labels group;
    for (const std::string& name : query_.group_by) {
      if (const auto found = stored.find(queried_name(name)); found != stored.end()) {
        group[name] = found->second;
      }
    }
    return group;
  }

  // Returns the time up to which the run's points are right, and asks again for the rest. The grid
  // moved between the last point on it and the first point off it. No grid of milliseconds can
  // move.
  Result<int64_t> settle(Span span, const Run& run, std::vector<Scope>& again) {
    const Point* first_off = nullptr;
    for (const Point& point : run.points) {
      if (!point.is_on_grid && (first_off == nullptr || point.span < first_off->span))
        first_off = &point;
    }
    if (first_off == nullptr) return span.to;
    const Span off = first_off->span;
    int64_t good_until = span.from;
    for (const Point& point : run.points) {
      if (point.span.to < off.to) good_until = std::max(good_until, point.span.to);
    }
    // The server walks each millisecond from the move to its last sample, so the exact part ends
    // early: before that point if the move lies further back, and otherwise just after it.
    const bool moved_before =
        off.from >= good_until + second_ms &&
        TRY(has_samples({run.selectors[first_off->selector], {off.from, off.to - 1}}));
    const int64_t exact_until =
        std::min(span.to, moved_before ? off.from - (off.from - span.from) % second_ms
                                       : off.to + 2 * second_ms - (off.to - span.from) % second_ms);
    exact_.push_back({good_until, exact_until});
    for (const std::string& selector : run.selectors) {
      again.push_back({selector, {good_until, exact_until}});
      again.push_back({selector, {exact_until, span.to}});
    }
    return good_until;
  }

  Result<bool> has_samples(const Scope& scope) {
    PointsReader scout(client_, query_);
    scout.exact_ = {scope.span};
    bool found = false;
    TRY(scout.read({scope}, [&](const Labels&, Span, int64_t) {
      found = true;
      return Result<>();
    }));
    return found;
  }

  QueryClient& client_;
  const PointsQuery& query_;
  std::set<Labels> groups_;
  std::map<Span, Run> runs_;
  std::vector<Span> exact_;  // where the step is a millisecond
  size_t points_ = 0;
};

}  // namespace

std::string encode_points_request(const PointsQuery& query, const Scope& scope, int64_t step) {
  querier::PointsRequest request;
  request.set_type(query.type_id);
  for (const std::string& name : query.group_by) request.add_group_by(queried_name(name));
  request.set_selector(scope.selector);
  request.set_start(scope.span.from - 1 - (scope.starts_early ? step : 0));
  request.set_end(scope.span.to - 1 + step);
  // The server cuts the step to milliseconds, and a double may fall just short of one.
  request.set_step_seconds((static_cast<double>(step) + 0.001) / second_ms);
  return request.SerializeAsString();
}

Result<> read_points(QueryClient& client, const PointsQuery& query, std::vector<Scope> scopes,
                     const VisitPoint& visit) {
  return PointsReader(client, query).read(std::move(scopes), visit);
}

}  // namespace wick::pyroscope
