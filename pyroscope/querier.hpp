// Reads from Pyroscope, in ranges of any length and for any number of services. It serves one
// query, and remembers what the server has said of itself. One thread.
#pragma once

#include <set>

#include "pyroscope/call_tree.hpp"
#include "pyroscope/configuration.hpp"
#include "pyroscope/points.hpp"
#include "pyroscope/slicer.hpp"
#include "pyroscope/type_ids.hpp"

namespace wick::pyroscope {

class Querier {
 public:
  using VisitLabels = std::function<Result<>(Labels)>;

  explicit Querier(Connection connection) : client_(std::move(connection)) {}

  const Configuration& configuration();

  // Scopes that together hold each profile with those labels once, the newest pushes too. Given a
  // `type_id`, they may pass over the services that lack it. With `apart`, each is of one
  // service unless those are many.
  [[nodiscard]] Result<std::vector<Scope>> scopes(std::string_view type_id, const Labels& labels,
                                                  Span span, bool apart = false);

  // Visits parts that add up to the whole. With `max_nodes` 0 the server prunes only if its
  // operator has told it to.
  [[nodiscard]] Result<> profiles(std::string_view type_id, std::vector<Scope> scopes,
                                  const Volume& volume, int64_t max_nodes,
                                  const std::function<Result<>(const Scope&, Profile)>& visit);

  // The same by function, for far less. No part is pruned. Rejected: the server cannot do that.
  [[nodiscard]] Result<> call_trees(std::string_view type_id, std::vector<Scope> scopes,
                                    const Volume& volume,
                                    const std::function<Result<>(const Scope&, CallTree)>& visit);

  // Of the samples that have that span's id.
  [[nodiscard]] Result<> span_trees(std::string_view type_id, std::vector<Scope> scopes,
                                    const std::string& span_id,
                                    const std::function<Result<>(const Scope&, CallTree)>& visit);

  [[nodiscard]] Result<> points(const PointsQuery& query, std::vector<Scope> scopes,
                                const VisitPoint& visit) {
    return read_points(client_, query, std::move(scopes), visit);
  }

  // Visits the label sets of any type, cut down to `names` if there are any. A set may repeat.
  [[nodiscard]] Result<> label_sets(std::vector<Scope> scopes,
                                    const std::vector<std::string>& names,
                                    const VisitLabels& visit);

  // The pairs of service_name and type id. The server may add some from just outside the span.
  [[nodiscard]] Result<const std::set<Labels>*> services(Span span);

 private:
  int64_t indexed_until(Span span);

  QueryClient client_;
  std::optional<Configuration> configuration_;
  std::map<Span, std::set<Labels>> services_;
};

}  // namespace wick::pyroscope
