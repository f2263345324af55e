// A Pyroscope server as a source. Each call has a connection of its own, and starts no request
// after three times the timeout of one.
#pragma once

#include <list>
#include <mutex>

#include "pyroscope/connection.hpp"
#include "query/source.hpp"

namespace wick::query {

class PyroscopeSource : public ProfileSource {
 public:
  explicit PyroscopeSource(pyroscope::ServerOptions options) : options_(std::move(options)) {}

  std::string_view kind() const override { return "pyroscope"; }
  Answer<Selected> select(const Selector& selector) const override;
  Answer<Sums> sums(const Selector& selector, Duration step,
                    const std::vector<std::string>& group_by) const override;
  Answer<Catalog> catalog(const Selector& selector) const override;
  Answer<std::set<std::string>> types(const Selector& selector) const override;
  Answer<std::set<std::string>> label_keys(const Selector& selector) const override;
  tl::unexpected<Problem> explain_absence(const Selector& selector) const override;
  void cancel() const override;

 private:
  // Calls `work` with a Querier that cancel() can reach.
  template <typename Work>
  Result<> connected(Work work) const;

  const pyroscope::ServerOptions options_;
  mutable std::mutex mutex_;
  mutable std::list<pyroscope::Connection*> in_use_;
  mutable bool cancelled_ = false;
};

}  // namespace wick::query
