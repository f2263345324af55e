// Makes a sample's labels, and keeps a name with an id in it from flooding history or the server.
// The collector's thread. docs/reference/sample-labels.md gives the limits.
#pragma once

#include <unordered_map>

#include "profile/builder.hpp"
#include "sampler/sink.hpp"

namespace wick::agent {

class LabelLimit {
 public:
  static constexpr size_t values_per_key = 200;  // of one service
  static constexpr size_t keys_per_service = 20;
  static constexpr size_t values_in_all = 50'000;
  // Each pair of endpoint and span name is a series on the server, for each set of labels.
  static constexpr size_t series_with_span_names = 1000;
  static constexpr size_t series_with_endpoints = 2000;

  // `series` are the labels of the sample's process.
  LabelSetId label_set(const sampler::RawSample& sample, const Labels& series,
                       ProfileBuilder& builder);

  // Makes room for others in place of those that have not been seen for an hour.
  void forget_unused(SteadyTime now);

 private:
  // All are known by their hashes.
  struct Use {
    uint64_t owner = 0;
    SteadyTime last;
  };

  bool admit(uint64_t owner, uint64_t member, size_t most);

  std::unordered_map<uint64_t, Use> members_;
  std::unordered_map<uint64_t, size_t> counts_;  // by owner
  SteadyTime now_ = steady_now();
  std::vector<std::pair<std::string_view, std::string_view>> texts_;
  LabelSet labels_;
};

}  // namespace wick::agent
