// Finds the services whose samples come from more than one profiler, and so may count twice.
// One thread. Remembers 20,000 services, and 8 profilers of each.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace wick::query {

class Producers {
 public:
  // The service has samples with those labels in the step that starts at `time`.
  void note(const std::string& service, const Labels& labels, int64_t time);

  std::vector<std::string> warnings() const;

 private:
  struct Sighting {
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
  };
  using ByProducer = std::map<std::string, Sighting, std::less<>>;

  static bool is_upgrade(const ByProducer& seen);

  std::map<std::string, ByProducer> by_service_;
};

}  // namespace wick::query
