// Sends queries to Pyroscope a few at a time, and cuts one into shorter ranges when its range or
// its reply is too long. One thread. The first failure ends a call.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pyroscope/connection.hpp"
#include "pyroscope/limits.hpp"

namespace wick::pyroscope {

// Holds the profiles stamped at `from` or later, and before `to`. Both are Unix milliseconds.
struct Span {
  int64_t from = 0;
  int64_t to = 0;

  static Span of(WallTime from, WallTime to);
  int64_t length() const { return to - from; }
  auto operator<=>(const Span&) const = default;
};

// Consecutive parts, of which only the last is shorter than `longest`.
std::vector<Span> chop(Span span, int64_t longest);

// What one request asks about.
struct Scope {
  std::string selector;
  Span span;
  std::string service;  // empty if the selector names none
  // Dual storage refuses a request that starts at the very moment when its v2 data does. It holds
  // nothing before that which a slightly earlier start would add.
  bool starts_early = false;
};

// A query that can be encoded again with an earlier start, as Scope describes.
using MakeCall = std::function<Call(bool starts_early)>;

inline constexpr std::string_view spans_method = "SelectMergeSpanProfile";

Call querier_call(std::string_view method, std::string body, size_t max_reply_bytes);

struct Exchange {
  Call call;
  Reply reply;
};

// Sends all at once, and then again each whose start is refused. The result is in the same order.
std::vector<Exchange> send_queries(Connection& connection, std::span<const MakeCall> queries);

// One of the server's methods, and how to use it.
struct Method {
  // A reader's word that the reply holds only some of what was asked for.
  enum class Read { Whole, Partial };

  static constexpr size_t most_parallel = 16;

  std::string_view name;
  std::function<std::string(const Scope&)> encode;
  std::function<Result<Read>(const Scope&, std::string reply)> read;
  // If set, gives the parts to ask for in place of a scope whose turn has come, or just its span.
  std::function<std::vector<Span>(const Scope&, int64_t longest)> cut;
  // If set, hears of a scope that was too much for the server, and says whether less may do.
  std::function<bool(const Scope&)> shrink;
  size_t parallel = most_parallel;
  // Listings are parsed whole, into many times their size.
  size_t max_reply_bytes = 8 << 20;
  bool accepts_gzip = true;
};

class QueryClient {
 public:
  explicit QueryClient(Connection connection) : connection_(std::move(connection)) {}

  // Reads replies that together cover each scope once, in order.
  [[nodiscard]] Result<> ask(const Method& method, std::vector<Scope> scopes);

  // Nothing if the server, or what stands before it, does not give that page.
  std::optional<std::string> get(const std::string& path);

  Failure unreadable() const;

 private:
  Reply once_more(const Call& call, Reply reply);
  Result<std::vector<Span>> take(const Method& method, const Scope& scope, Call call, Reply reply);
  Failure failure(const Reply& reply) const;

  Connection connection_;
  int64_t longest_ = limits::query_length / std::chrono::milliseconds(1);
};

}  // namespace wick::pyroscope
