#include "pyroscope/query_client.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

namespace wick::pyroscope {
namespace {

using namespace std::chrono_literals;

constexpr int64_t shortest_cut_ms = 1000;
constexpr size_t max_uncut_reply_bytes = 256 << 20;
constexpr size_t max_page_bytes = 1 << 20;

// The server takes 0 for a missing time, and a request for points starts a little early.
int64_t unix_ms(WallTime time) {
  return std::max<int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(time.time_since_epoch()) / 1ms, 2);
}

bool says(const Reply& reply, std::string_view words) {
  return reply.problem.find(words) != std::string::npos;
}

// The second is the limit on messages between the server's own parts.
bool is_too_large(const Reply& reply) {
  return reply.is_over_limit || says(reply, "larger than max");
}

// As when Wick, a proxy or the server itself has run out of patience.
bool got_no_answer(const Reply& reply) {
  return reply.verdict == Verdict::Unavailable && (reply.status == 0 || reply.status == 504);
}

}  // namespace

Span Span::of(WallTime from, WallTime to) {
  return {unix_ms(from), unix_ms(to)};
}

std::vector<Span> chop(Span span, int64_t longest) {
  std::vector<Span> parts;
  for (int64_t at = span.from; at < span.to; at += longest) {
    parts.push_back({at, std::min(at + longest, span.to)});
  }
  return parts;
}

Call querier_call(std::string_view method, std::string body, size_t max_reply_bytes) {
  return {fmt::format("/querier.v1.QuerierService/{}", method), "application/proto",
          std::move(body), max_reply_bytes};
}

std::vector<Exchange> send_queries(Connection& connection, std::span<const MakeCall> queries) {
  std::vector<Call> calls;
  calls.reserve(queries.size());
  for (const MakeCall& make : queries) calls.push_back(make(false));
  std::vector<Exchange> exchanges(calls.size());
  connection.send(calls, [&](size_t at, Reply reply) { exchanges[at].reply = std::move(reply); });
  for (size_t at = 0; at < calls.size(); ++at) {
    auto& [call, reply] = exchanges[at];
    const bool starts_early = says(reply, "start time is after end time");
    call = starts_early ? queries[at](true) : std::move(calls[at]);
    if (starts_early) reply = connection.send(call);
  }
  return exchanges;
}

Result<> QueryClient::ask(const Method& method, std::vector<Scope> scopes) {
  // From here on a stack, so that the parts of a scope come next.
  std::ranges::reverse(scopes);
  const auto put_back = [&scopes](const Scope& scope, std::span<const Span> parts) {
    for (const Span part : std::views::reverse(parts))
      scopes.push_back({scope.selector, part, scope.service});
  };
  while (!scopes.empty()) {
    std::vector<Scope> batch;
    std::vector<MakeCall> queries;
    while (!scopes.empty() && batch.size() < method.parallel) {
      Scope scope = std::move(scopes.back());
      scopes.pop_back();
      const auto parts = method.cut ? method.cut(scope, longest_) : chop(scope.span, longest_);
      if (parts.size() != 1) {
        put_back(scope, parts);
        continue;
      }
      queries.emplace_back([&method, &batch, at = batch.size()](bool starts_early) {
        batch[at].starts_early = starts_early;
        Call call = querier_call(method.name, method.encode(batch[at]), method.max_reply_bytes);
        call.accepts_gzip = method.accepts_gzip;
        return call;
      });
      batch.push_back(std::move(scope));
    }
    std::vector<Exchange> exchanges = send_queries(connection_, queries);
    for (size_t at = 0; at < batch.size(); ++at) {
      auto& [call, reply] = exchanges[at];
      put_back(batch[at], TRY(take(method, batch[at], std::move(call), std::move(reply))));
    }
  }
  return {};
}

// Returns the parts in which to ask again, if the reply will not do.
Result<std::vector<Span>> QueryClient::take(const Method& method, const Scope& scope, Call call,
                                            Reply reply) {
  const int64_t length = scope.span.length();
  const bool can_cut = length > shortest_cut_ms;
  const auto quarters = [&] { return chop(scope.span, (length / 4000 + 1) * 1000); };
  if (can_cut && says(reply, "max_query_length")) {
    longest_ = std::min(longest_, std::max(length / 2, shortest_cut_ms));
    return chop(scope.span, longest_);
  }
  const bool shrunk =
      (is_too_large(reply) || got_no_answer(reply)) && method.shrink && method.shrink(scope);
  if (can_cut && (shrunk || is_too_large(reply))) return quarters();
  if (reply.is_over_limit) {
    call.max_reply_bytes = max_uncut_reply_bytes;
    reply = connection_.send(call);
  }
  if (reply.verdict != Verdict::Accepted) reply = once_more(call, std::move(reply));
  if (reply.verdict != Verdict::Accepted && !is_too_large(reply)) return failure(reply);
  if (reply.verdict == Verdict::Accepted &&
      TRY(method.read(scope, std::move(reply.body))) == Method::Read::Whole) {
    return std::vector<Span>();
  }
  if (can_cut) return quarters();
  return fail(ErrorKind::Invalid,
              "Pyroscope at {} has more for one second than fits in a reply; narrow the query to a "
              "service or a label",
              connection_.url());
}

std::optional<std::string> QueryClient::get(const std::string& path) {
  Reply reply =
      connection_.send(Call{.path = path, .max_reply_bytes = max_page_bytes, .is_get = true});
  return reply.verdict == Verdict::Accepted ? std::optional(std::move(reply.body)) : std::nullopt;
}

// Only after an answer that says "not now", since a person is waiting. The scheduler of v1 storage
// cancels one request in several hundred when they come together.
Reply QueryClient::once_more(const Call& call, Reply reply) {
  const bool passing = reply.status == 429 || reply.status == 502 || reply.status == 503 ||
                       (reply.status >= 499 && says(reply, "cancel"));
  if (!passing || reply.retry_after > 1s) return reply;
  std::this_thread::sleep_for(std::max<Duration>(reply.retry_after, 200ms));
  return connection_.send(call);
}

Failure QueryClient::failure(const Reply& reply) const {
  const bool web_page = reply.status >= 200 && reply.status < 300;
  const bool refused =
      reply.verdict == Verdict::Misconfigured || (reply.status >= 400 && reply.status < 408);
  if (refused && !web_page) {
    return fail(ErrorKind::Rejected, "Pyroscope at {} refused the query: {}", connection_.url(),
                reply.problem);
  }
  return fail(ErrorKind::Unavailable, "Pyroscope at {} is unavailable: {}", connection_.url(),
              reply.problem);
}

Failure QueryClient::unreadable() const {
  return failure({.problem = "its answer cannot be read; check the URL and any proxy"});
}

}  // namespace wick::pyroscope
