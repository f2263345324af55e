#include "pyroscope/querier.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "formats/pprof.hpp"
#include "pyroscope/limits.hpp"
#include "pyroscope/selector.hpp"
#include "querier.pb.h"

namespace wick::pyroscope {
namespace {

using namespace std::chrono_literals;

constexpr size_t parallel_queries = 2;
constexpr size_t max_calls_by_service = 500;
constexpr size_t max_profile_reply_bytes = 64 << 20;
// Parsed whole, into many times their size.
constexpr size_t max_listing_reply_bytes = 8 << 20;
constexpr int64_t longest_query_ms = limits::query_length / 1ms;

// The server takes 0 for a missing time.
int64_t unix_ms(WallTime time) {
  return std::max<int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(time.time_since_epoch()).count(), 1);
}

Call query_call(std::string_view method, const google::protobuf::MessageLite& request,
                size_t max_reply_bytes) {
  return {fmt::format("/querier.v1.QuerierService/{}", method), "application/proto",
          request.SerializeAsString(), max_reply_bytes};
}

size_t days_in(Span span) {
  return static_cast<size_t>((span.to - span.from - 1ns) / limits::query_length) + 1;
}

// One call for each day of the span. No millisecond is in two of them.
template <typename Request>
void add_daily_calls(std::vector<Call>& calls, std::string_view method, Request request, Span span,
                     size_t max_reply_bytes) {
  for (int64_t at = unix_ms(span.from); at < unix_ms(span.to); at += longest_query_ms) {
    request.set_start(at);
    request.set_end(std::min(at + longest_query_ms, unix_ms(span.to)) - 1);
    calls.push_back(query_call(method, request, max_reply_bytes));
  }
}

Labels labels_of(const google::protobuf::RepeatedPtrField<querier::Label>& pairs) {
  Labels labels;
  for (const querier::Label& pair : pairs) {
    if (!pair.value().empty()) labels[repair_utf8(pair.name())] = repair_utf8(pair.value());
  }
  return labels;
}

// Steps of equal length that one request asks for.
struct StepRun {
  int64_t first_step = 0;
  int64_t from_ms = 0;
  int64_t step_ms = 0;
  int64_t count = 0;
};

// The server leaves out a step that would end after the range, so a short last one is a run too.
std::vector<StepRun> step_runs(Span span, int64_t step_ms) {
  std::vector<StepRun> runs;
  const int64_t end = unix_ms(span.to);
  for (int64_t at = unix_ms(span.from), done = 0; at < end;) {
    const int64_t length = std::min(step_ms, end - at);
    const int64_t count = std::min(end - at, longest_query_ms) / length;
    runs.push_back({done, at, length, count});
    at += count * length;
    done += count;
  }
  return runs;
}

}  // namespace

Result<> Querier::profiles(std::string_view type_id, const Labels& labels,
                           std::span<const Span> spans, int64_t max_nodes,
                           const std::function<Result<>(Profile)>& visit) {
  querier::MergeRequest request;
  request.set_type(std::string(type_id));
  request.set_max_nodes(max_nodes);
  const Span whole{spans.front().from, spans.back().to};
  std::vector<Call> calls;
  for (const std::string& text :
       TRY(selectors(type_id, labels, whole, days_in(whole) + spans.size() - 1))) {
    request.set_selector(text);
    for (const Span span : spans) {
      add_daily_calls(calls, "SelectMergeProfile", request, span, max_profile_reply_bytes);
    }
  }
  return ask(calls, [&](size_t, const std::string& body) -> Result<> {
    if (body.empty()) return {};
    auto profile = formats::read_pprof(body);
    if (!profile) return unreadable();
    return profile->samples.empty() ? Result<>() : visit(std::move(*profile));
  });
}

Result<> Querier::sums(std::string_view type_id, const Labels& labels, Span span, Duration step,
                       const std::vector<std::string>& group_by, const VisitSum& visit) {
  querier::PointsRequest request;
  request.set_type(std::string(type_id));
  for (const std::string& name : group_by) request.add_group_by(queried_name(name));
  const std::vector<StepRun> runs = step_runs(span, step / 1ms);
  std::vector<Call> calls;
  const auto texts = TRY(selectors(type_id, labels, span, runs.size()));
  for (const StepRun& run : runs) {
    // A point sums the step that ends at its time, that millisecond included.
    request.set_start(run.from_ms + run.step_ms - 1);
    request.set_end(run.from_ms + run.step_ms * run.count - 1);
    // The server cuts the step to milliseconds, and a double may fall just short of one.
    request.set_step_seconds((static_cast<double>(run.step_ms) + 0.001) / 1000);
    for (const std::string& text : texts) {
      request.set_selector(text);
      calls.push_back(query_call("SelectSeries", request, max_listing_reply_bytes));
    }
  }
  return ask(calls, [&](size_t call, const std::string& body) -> Result<> {
    querier::PointsReply reply;
    if (!reply.ParseFromString(body)) return unreadable();
    const StepRun& run = runs[call / texts.size()];
    for (const auto& series : reply.series()) {
      const Labels stored = labels_of(series.labels());
      Labels group;
      for (const std::string& name : group_by) {
        if (const auto found = stored.find(queried_name(name)); found != stored.end()) {
          group[name] = found->second;
        }
      }
      for (const auto& point : series.points()) {
        if (!(std::abs(point.value()) < 0x1p62)) return unreadable();
        if (point.time() < run.from_ms || point.value() < 1) continue;
        const int64_t index = (point.time() - run.from_ms) / run.step_ms;
        if (index >= run.count) continue;
        TRY(visit(group, run.first_step + index, std::llround(point.value())));
      }
    }
    return {};
  });
}

Result<> Querier::label_sets(const Labels& labels, Span span, const std::vector<std::string>& names,
                             const std::function<Result<>(Labels)>& visit,
                             std::string_view needed_type) {
  return ask_label_sets(TRY(selectors(needed_type, labels, span, days_in(span))), span, names,
                        visit);
}

// With no selector at all and just these names, Pyroscope 2 answers from what it has been sent,
// and not from its index.
Result<> Querier::services(Span span, const std::function<Result<>(Labels)>& visit) {
  return ask_label_sets(std::array<std::string, 2>{"", "{}"}, span,
                        {"service_name", std::string(type_id_label)}, visit);
}

// Pyroscope 2 finds a selector that names no service through an index, which lacks the newest
// pushes until they are compacted: on a quiet server, for minutes. So each service is asked for.
Result<std::vector<std::string>> Querier::selectors(std::string_view type_id, const Labels& labels,
                                                    Span span, size_t calls_each) {
  if (labels.contains("service_name")) return std::vector{selector_text(labels)};
  std::set<std::string> texts;
  TRY(services(span, [&](Labels found) {
    if (!type_id.empty() && found[std::string(type_id_label)] != type_id) return Result<>();
    Labels narrowed = labels;
    narrowed["service_name"] = found["service_name"];
    if (texts.size() <= max_calls_by_service) texts.insert(selector_text(narrowed));
    return Result<>();
  }));
  if (texts.empty() || texts.size() * calls_each > max_calls_by_service)
    return std::vector{selector_text(labels)};
  return std::vector(texts.begin(), texts.end());
}

Result<> Querier::ask_label_sets(std::span<const std::string> texts, Span span,
                                 const std::vector<std::string>& names,
                                 const std::function<Result<>(Labels)>& visit) {
  querier::LabelSetsRequest request;
  for (const std::string& name : names) request.add_names(name);
  std::vector<Call> calls;
  for (const std::string& text : texts) {
    request.set_selector(text);
    add_daily_calls(calls, "Series", request, span, max_listing_reply_bytes);
  }
  return ask(calls, [&](size_t, const std::string& body) -> Result<> {
    querier::LabelSetsReply reply;
    if (!reply.ParseFromString(body)) return unreadable();
    for (const auto& set : reply.sets()) TRY(visit(labels_of(set.labels())));
    return {};
  });
}

Result<> Querier::ask(std::span<const Call> calls, const Read& read) {
  for (size_t first = 0; first < calls.size(); first += parallel_queries) {
    if (steady_now() > deadline_) {
      return failure({.problem = "it is too slow for a range this long; ask for a shorter one"});
    }
    const auto batch = calls.subspan(first, std::min(parallel_queries, calls.size() - first));
    std::vector<Reply> replies(batch.size());
    connection_.post(batch, [&](size_t call, Reply reply) { replies[call] = std::move(reply); });
    for (size_t call = 0; call < batch.size(); ++call) {
      if (replies[call].verdict != Verdict::Accepted) TRY(ask_again(batch[call], replies[call]));
      TRY(read(first + call, replies[call].body));
    }
  }
  return {};
}

// Once, and only after an answer that says "not now". A person is waiting.
Result<> Querier::ask_again(const Call& call, Reply& reply) {
  const bool passing = reply.status == 429 || reply.status == 502 || reply.status == 503;
  if (!passing || reply.retry_after > 1s) return failure(reply);
  std::this_thread::sleep_for(std::max<Duration>(reply.retry_after, 200ms));
  connection_.post({&call, 1}, [&](size_t, Reply second) { reply = std::move(second); });
  if (reply.verdict != Verdict::Accepted) return failure(reply);
  return {};
}

Failure Querier::failure(const Reply& reply) const {
  const bool web_page = reply.status >= 200 && reply.status < 300;
  const bool refused = reply.verdict == Verdict::Misconfigured || reply.verdict == Verdict::Refused;
  if (refused && !web_page) {
    return fail(ErrorKind::Rejected, "Pyroscope at {} refused the query: {}", connection_.url(),
                reply.problem);
  }
  return fail(ErrorKind::Unavailable, "Pyroscope at {} is unavailable: {}", connection_.url(),
              reply.problem);
}

Failure Querier::unreadable() const {
  return failure({.problem = "its answer cannot be read; check the URL and any proxy"});
}

}  // namespace wick::pyroscope
