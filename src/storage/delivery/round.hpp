// Pieces of profiles, packed into the requests that are sent together. One thread. Its caller
// keeps to the limits that it is given.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "delivery/label_sending.hpp"

namespace wick::delivery {

class Round {
 public:
  struct Limits {
    size_t bytes = 0;
    size_t request_bytes = 0;
    size_t requests = 0;
    size_t profiles = 0;
  };
  struct Part {
    OpenWindow* window = nullptr;
    size_t profile = 0;
    SeriesKey series = 0;
    history::Progress before;
    history::Progress after;
    size_t stacks = 0;
    size_t bytes = 0;
    size_t sent_bytes = 0;
    bool is_split = false;
  };
  struct Request {
    std::vector<Part> parts;  // of one window, which the server takes or refuses for its time
    size_t bytes = 0;
  };

  Round(pyroscope::Protocol protocol, Limits limits, LabelSending& labels)
      : protocol_(protocol), limits_(limits), labels_(labels) {}

  bool is_full() const {
    return bytes_ >= limits_.bytes || calls_.size() >= limits_.requests ||
           profiles_ >= limits_.profiles;
  }
  size_t profiles() const { return profiles_; }
  bool has(SeriesKey series) const { return series_.contains(series); }

  // Adds the next piece of a profile, and marks it as in doubt. With none left, marks it as done.
  [[nodiscard]] Result<> add(OpenWindow& window, size_t profile, SeriesKey series, bool may_share);

  // These two are in the same order.
  const std::vector<pyroscope::Call>& calls() const { return calls_; }
  const std::vector<Request>& requests() const { return requests_; }

 private:
  pyroscope::Protocol protocol_;
  Limits limits_;
  LabelSending& labels_;
  std::vector<pyroscope::Call> calls_;
  std::vector<Request> requests_;
  std::map<const OpenWindow*, size_t> shared_;  // the request that is being filled
  std::set<SeriesKey> series_;
  size_t bytes_ = 0;
  size_t profiles_ = 0;
};

}  // namespace wick::delivery
