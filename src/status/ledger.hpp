// What has been sampled, by service. One thread. Holds 1,000 services, each until an hour after its
// last sample; the samples of any more count only in the total.
#pragma once

#include <map>

#include "status/report.hpp"
#include "wick/profile.hpp"

namespace wick::status {

class Ledger {
 public:
  static constexpr size_t max_services = 1000;

  // Returns the window's CPU samples.
  uint64_t add(const Window& window, SteadyTime now);

  // The busiest first.
  std::vector<Service> services() const;

 private:
  struct Entry {
    Service service;
    SteadyTime sampled_at;
  };

  Entry* entry_for(const std::string& name, SteadyTime now);

  std::map<std::string, Entry> entries_;
};

}  // namespace wick::status
