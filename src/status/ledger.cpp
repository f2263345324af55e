#include "status/ledger.hpp"

#include <algorithm>

#include "status/quality.hpp"

namespace wick::status {

uint64_t Ledger::add(const Window& window, SteadyTime now) {
  std::erase_if(entries_, [now](const auto& entry) {
    return now - entry.second.sampled_at > std::chrono::hours(1);
  });
  for (auto& [name, entry] : entries_) entry.service.cores = 0;
  const auto length = static_cast<double>(std::max<int64_t>(window.duration.count(), 1));
  uint64_t samples = 0;
  for (const Profile& profile : window.profiles) {
    if (profile.value_type.type != "cpu" || profile.value_type.period <= 0) continue;
    const int64_t total = profile.total();
    samples += static_cast<uint64_t>(total / profile.value_type.period);
    const auto name = profile.labels.find("service_name");
    Entry* entry = name == profile.labels.end() ? nullptr : entry_for(name->second, now);
    if (entry == nullptr) continue;
    entry->sampled_at = now;
    Service& service = entry->service;
    service.cores += static_cast<double>(total) / length;
    service.last_sampled = window.start + window.duration;
    add_quality(service.quality, profile);
    const auto runtime = profile.labels.find("runtime");
    if (runtime != profile.labels.end()) service.runtime = runtime->second;
  }
  return samples;
}

Ledger::Entry* Ledger::entry_for(const std::string& name, SteadyTime now) {
  if (entries_.size() >= max_services && !entries_.contains(name)) {
    const auto oldest =
        std::ranges::min_element(entries_, {}, [](auto& entry) { return entry.second.sampled_at; });
    if (oldest->second.sampled_at == now) return nullptr;
    entries_.erase(oldest);
  }
  Entry& entry = entries_[name];
  entry.service.name = name;
  return &entry;
}

std::vector<Service> Ledger::services() const {
  std::vector<Service> services;
  services.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) services.push_back(entry.service);
  std::ranges::sort(services, [](const Service& a, const Service& b) {
    return std::tie(b.cores, b.quality.samples, a.name) <
           std::tie(a.cores, a.quality.samples, b.name);
  });
  return services;
}

}  // namespace wick::status
