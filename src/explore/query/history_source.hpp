// The agent's local history as a source. Needs no privileges, and works beside a running agent.
#pragma once

#include <string>

#include "query/source.hpp"

namespace wick::history {
struct Selection;
}

namespace wick::query {

class HistorySource : public ProfileSource {
 public:
  explicit HistorySource(std::string state_dir, Abandoned is_abandoned = {})
      : state_dir_(std::move(state_dir)), is_abandoned_(std::move(is_abandoned)) {}

  std::string_view kind() const override { return "history"; }
  bool is_concurrent() const override { return true; }
  Result<Selected> select(const Selector& selector) const override;
  Result<Sums> sums(const Selector& selector, Duration step,
                    const std::vector<std::string>& group_by) const override;
  bool has_samples_at_hand() const override { return true; }
  Result<> windows(const Selector& selector, const VisitWindow& visit) const override;
  Result<std::vector<TimeRange>> outages(const TimeRange& range) const override;
  Selector widened(Selector selector) const override;
  Result<Catalog> catalog(const Selector& selector) const override;
  Failure explain_absence(const Selector& selector) const override;
  std::unique_ptr<ProfileSource> for_query(Abandoned is_abandoned) const override {
    return std::make_unique<HistorySource>(state_dir_, std::move(is_abandoned));
  }

 private:
  history::Selection everything() const;
  // With no type, of any.
  history::Selection matching(const Selector& selector, std::optional<TypeName> type) const;
  std::optional<Failure> explain_samples(const Selector& selector) const;
  Failure explain_failure(const Error& error) const;

  std::string state_dir_;
  Abandoned is_abandoned_;
};

}  // namespace wick::query
