// Where profiles come from. Every source gives the same answer for the same samples.
#pragma once

#include <optional>
#include <string>

#include "query/problem.hpp"
#include "query/time_range.hpp"
#include "wick/profile.hpp"

namespace wick::query {

inline constexpr std::string_view service_label = "service_name";

struct Selector {
  std::string service;  // empty: every service
  std::string type;     // empty: cpu, or a file's default
  Labels labels;
  TimeRange range;
};

// All the samples that a selector matched, as one profile.
struct Selected {
  // Its labels are those that all its samples share. Its time is the selector's range, or a
  // file's own, which may be none.
  Profile profile;
  std::optional<TimeRange> sampled;  // from the first window to the last, where that is known
};

class ProfileSource {
 public:
  virtual ~ProfileSource() = default;

  // "history", "file" or "pyroscope".
  virtual std::string_view kind() const = 0;

  // Never an empty profile: that is a NoData problem, which says why. Any thread.
  [[nodiscard]] virtual Answer<Selected> select(const Selector& selector) const = 0;
};

// `reason` is the stable word for the case that `message` explains.
tl::unexpected<Problem> no_data(std::string_view reason, std::string message, Details details = {});

// "KEY=VALUE, KEY=VALUE", for messages.
std::string describe(const Labels& labels);

}  // namespace wick::query
