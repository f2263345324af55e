// Picks the parts of samples that have some labels or, if asked, lie in some time. Any thread.
#pragma once

#include <functional>
#include <set>

#include "base/time.hpp"
#include "profile/profile.hpp"
#include "profile/sample_labels.hpp"

namespace wick {

std::set<std::string> sample_keys_of(const Profile& profile);

// Empty where the set has no such key. `names` is a Profile or its Names.
std::string_view value_in(const auto& names, const LabelSet& labels, std::string_view key) {
  for (const SampleLabel& label : labels) {
    if (names.strings[label.key] == key) return names.strings[label.value];
  }
  return {};
}

// The time that a timing stands for. That of a CPU sample has no length.
struct Extent {
  WallTime from;
  WallTime to;

  static Extent of(const SampleTiming& timing, WallTime start);
  // The part of `value` that lies in `range`, which leaves out its end.
  int64_t share(int64_t value, const Extent& range) const;
};

class SampleFilter {
 public:
  SampleFilter() = default;
  // An empty value matches a label that is absent.
  explicit SampleFilter(const Labels& wanted, std::vector<Extent> times = {});

  bool keeps_all() const { return labels_.empty() && !reads_timings(); }
  bool reads_timings() const { return !ids_.empty() || !times_.empty(); }

  // For samples that all have the labels `own`, and some of them others with those keys: whether it
  // may keep any, and whether it may drop any.
  bool may_keep(const Labels& own, const std::set<std::string>& keys) const;
  bool may_drop(const Labels& own, const std::set<std::string>& keys) const;

  // By label set. `own` are the labels that all of the samples have, and come first.
  std::vector<uint8_t> kept_sets(const auto& names, const Labels& own) const {
    std::vector<uint8_t> kept;
    kept.reserve(names.label_sets.size());
    for (const LabelSet& set : names.label_sets) {
      kept.push_back(std::ranges::all_of(labels_, [&](const auto& label) {
        const auto found = own.find(label.first);
        return (found != own.end() ? found->second : value_in(names, set, label.first)) ==
               label.second;
      }));
    }
    return kept;
  }

  // Appends what is kept of one sample's timings to `kept`, and returns what is kept of its value.
  int64_t keep(int64_t value, std::span<const SampleTiming> timings, std::span<const SpanIds> spans,
               WallTime start, std::vector<SampleTiming>& kept) const;

  // Leaves the names of what it drops.
  void apply(Profile& profile) const;

 private:
  struct WantedId {
    std::string key;
    SpanIds ids;
    bool is_valid = false;
  };

  bool has_ids(const SpanIds& ids) const;

  Labels labels_;
  std::vector<WantedId> ids_;
  std::vector<Extent> times_;
};

}  // namespace wick
