// Reads from Pyroscope, in ranges of any length. One thread; the connection may be cancelled from
// another. Two requests run at a time, and the first failure ends a call.
#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "pyroscope/connection.hpp"
#include "pyroscope/type_ids.hpp"
#include "wick/profile.hpp"

namespace wick::pyroscope {

// Holds the profiles stamped at `from` or later, and before `to`.
struct Span {
  WallTime from;
  WallTime to;
};

class Querier {
 public:
  // No request starts after `deadline`.
  Querier(Connection& connection, SteadyTime deadline)
      : connection_(connection), deadline_(deadline) {}

  // Visits parts that add up to the whole. `spans` are in order, and not none.
  // With `max_nodes` 0 the server prunes only if its operator has told it to.
  [[nodiscard]] Result<> profiles(std::string_view type_id, const Labels& labels,
                                  std::span<const Span> spans, int64_t max_nodes,
                                  const std::function<Result<>(Profile)>& visit);

  // Visits the sum of each step that has samples, counted from the span's start, for each set of
  // values of `group_by`. `step` is whole milliseconds, and at most a day.
  using VisitSum = std::function<Result<>(const Labels&, int64_t step, int64_t sum)>;
  [[nodiscard]] Result<> sums(std::string_view type_id, const Labels& labels, Span span,
                              Duration step, const std::vector<std::string>& group_by,
                              const VisitSum& visit);

  // Visits the label sets of any type, cut down to `names` if there are any. A set may repeat.
  // Given `needed_type`, it may pass over the services that lack that id.
  [[nodiscard]] Result<> label_sets(const Labels& labels, Span span,
                                    const std::vector<std::string>& names,
                                    const std::function<Result<>(Labels)>& visit,
                                    std::string_view needed_type = {});

  // Visits the pairs of service_name and type id. A pair may repeat.
  [[nodiscard]] Result<> services(Span span, const std::function<Result<>(Labels)>& visit);

 private:
  using Read = std::function<Result<>(size_t call, const std::string& body)>;

  // Selectors that together match what `labels` does. Each will be sent in `calls_each` calls.
  Result<std::vector<std::string>> selectors(std::string_view type_id, const Labels& labels,
                                             Span span, size_t calls_each);
  Result<> ask_label_sets(std::span<const std::string> texts, Span span,
                          const std::vector<std::string>& names,
                          const std::function<Result<>(Labels)>& visit);
  Result<> ask(std::span<const Call> calls, const Read& read);
  Result<> ask_again(const Call& call, Reply& reply);
  Failure failure(const Reply& reply) const;
  Failure unreadable() const;

  Connection& connection_;
  SteadyTime deadline_;
};

}  // namespace wick::pyroscope
