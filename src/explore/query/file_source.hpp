// One pprof or folded file as a source. It is read at each query, within the limits of formats.
#pragma once

#include <string>

#include "query/source.hpp"

namespace wick::query {

// A file is one window, and is read whole whatever the selector's range, unless that is exact.
// In a pprof file whose load is of less time than its duration: that time, in nanoseconds.
inline constexpr std::string_view load_time_label = "__load_time__";

class FileSource : public ProfileSource {
 public:
  explicit FileSource(std::string path) : path_(std::move(path)) {}

  std::string_view kind() const override { return "file"; }
  Result<Selected> select(const Selector& selector) const override;
  Result<Sums> sums(const Selector& selector, Duration step,
                    const std::vector<std::string>& group_by) const override;
  bool has_samples_at_hand() const override { return true; }
  Result<> windows(const Selector& selector, const VisitWindow& visit) const override;
  Result<Catalog> catalog(const Selector& selector) const override;
  Failure explain_absence(const Selector& selector) const override;
  std::unique_ptr<ProfileSource> for_query(Abandoned /*is_abandoned*/) const override {
    return std::make_unique<FileSource>(path_);
  }

 private:
  std::string path_;
};

}  // namespace wick::query
