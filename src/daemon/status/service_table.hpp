// What has been sampled, by service. One thread. Holds 1,000 services, each until an hour after its
// last sample or gap; the samples of any more count only in the total. A service has 16 gaps.
#pragma once

#include <map>

#include "profile/window.hpp"
#include "status/report.hpp"

namespace wick::status {

class ServiceTable {
 public:
  static constexpr size_t max_services = 1000;

  // Returns the window's CPU samples.
  uint64_t add(const Window& window, SteadyTime now);

  // Call after add. Returns the window's gaps whose reason is news, as it is again after an hour
  // without it. A gap is listed until a window has the service's data of that type without it.
  std::vector<Gap> add_gaps(const Window& window, SteadyTime now);

  // The busiest first.
  std::vector<Service> services() const;

 private:
  struct Sighting {
    SteadyTime at;
    bool stands = true;
  };
  struct Entry {
    Service service;
    SteadyTime sampled_at;
    std::map<Gap, Sighting> gaps;
  };

  Entry* entry_for(const std::string& name, SteadyTime now);

  std::map<std::string, Entry> entries_;
};

}  // namespace wick::status
