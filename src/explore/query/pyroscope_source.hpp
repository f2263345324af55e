// A Pyroscope server as a source. It connects when it is first asked, and remembers some of the
// answers, so each query takes one of its own.
#pragma once

#include "pyroscope/querier.hpp"
#include "query/source.hpp"

namespace wick::query {

class PyroscopeSource : public ProfileSource {
 public:
  explicit PyroscopeSource(pyroscope::ServerOptions options, Abandoned is_abandoned = {})
      : options_(std::move(options)), is_abandoned_(std::move(is_abandoned)) {}

  std::string_view kind() const override { return "pyroscope"; }
  Result<Selected> select(const Selector& selector) const override;
  Result<Sums> sums(const Selector& selector, Duration step,
                    const std::vector<std::string>& group_by) const override;
  Result<Catalog> catalog(const Selector& selector) const override;
  Result<std::set<TypeName>> types(const Selector& selector) const override;
  Result<std::set<std::string>> label_keys(const Selector& selector) const override;
  Result<Sums> activity(const Selector& selector, Duration step) const override;
  Failure explain_absence(const Selector& selector) const override;
  std::unique_ptr<ProfileSource> for_query(Abandoned is_abandoned) const override;

 private:
  Result<pyroscope::Querier*> connect() const;

  const pyroscope::ServerOptions options_;
  const Abandoned is_abandoned_;
  mutable std::optional<pyroscope::Querier> querier_;
};

}  // namespace wick::query
