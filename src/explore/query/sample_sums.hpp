// Adds samples to Sums by their own labels and times. One thread. Within the limits of Sums.
#pragma once

#include "query/source.hpp"

namespace wick::query {

class SampleSums {
 public:
  // Borrows all of them.
  SampleSums(const Selector& selector, Duration step, const std::vector<std::string>& keys,
             Sums& sums);

  // For the samples that follow: `names` has their label sets, and they all have `own`.
  void use(const auto& names, const Labels& own) {
    std::map<Labels, uint32_t> numbers;
    groups_.clear();
    group_of_.clear();
    for (const LabelSet& set : names.label_sets) {
      Labels group = only_labels(own, keys_);
      for (const std::string& key : keys_) {
        if (const auto value = value_in(names, set, key); !value.empty()) group.emplace(key, value);
      }
      const auto [known, is_new] = numbers.try_emplace(group, groups_.size());
      if (is_new) groups_.push_back(std::move(group));
      group_of_.push_back(known->second);
    }
    totals_.assign(groups_.size(), 0);
  }

  // A sample of the window that begins at `start`.
  [[nodiscard]] Result<> add(LabelSetId labels, int64_t value,
                             std::span<const SampleTiming> timings, std::span<const SpanIds> spans,
                             WallTime start);
  [[nodiscard]] Result<> end_window(WallTime start);

 private:
  int64_t step_of(WallTime time) const;

  const Selector& selector_;
  Duration step_;
  const std::vector<std::string>& keys_;
  Sums& sums_;
  std::vector<std::string> id_keys_;
  std::vector<Labels> groups_;
  std::vector<uint32_t> group_of_;  // by label set
  std::vector<int64_t> totals_;     // by group, of this window
};

}  // namespace wick::query
