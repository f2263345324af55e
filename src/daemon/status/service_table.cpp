#include "status/service_table.hpp"

#include <algorithm>

#include "profile/runtimes.hpp"
#include "status/quality.hpp"

namespace wick::status {
namespace {

constexpr size_t max_gaps_of_service = 16;
constexpr std::chrono::hours ledger_memory{1};

}  // namespace

uint64_t ServiceTable::add(const Window& window, SteadyTime now) {
  std::erase_if(entries_,
                [now](const auto& entry) { return now - entry.second.sampled_at > ledger_memory; });
  for (auto& [name, entry] : entries_) entry.service.cores = 0;
  const auto length = static_cast<double>(std::max<int64_t>(window.duration.count(), 1));
  uint64_t samples = 0;
  for (const Profile& profile : window.profiles) {
    const bool is_cpu =
        profile.value_type.type == ProfileType::Cpu && profile.value_type.period > 0;
    const int64_t total = profile.total();
    if (is_cpu) samples += static_cast<uint64_t>(total / profile.value_type.period);
    const auto name = profile.labels.find("service_name");
    Entry* entry = name == profile.labels.end() ? nullptr : entry_for(name->second, now);
    if (entry == nullptr) continue;
    entry->sampled_at = now;
    Service& service = entry->service;
    service.last_sampled = window.start + window.duration;
    service.types.insert(profile.value_type.type);
    for (auto& [gap, seen] : entry->gaps) seen.stands &= gap.type != profile.value_type.type;
    const auto runtime = window.runtimes.find(name->second);
    if (runtime != window.runtimes.end()) service.runtime = runtime_of(runtime->second).label;
    if (!is_cpu) continue;
    service.cores += static_cast<double>(total) / length;
    add_quality(service.quality, profile);
  }
  return samples;
}

std::vector<Gap> ServiceTable::add_gaps(const Window& window, SteadyTime now) {
  std::set<std::string> known_reasons;
  for (auto& [name, entry] : entries_) {
    std::erase_if(entry.gaps,
                  [now](const auto& gap) { return now - gap.second.at > ledger_memory; });
    for (const auto& [gap, seen] : entry.gaps) known_reasons.insert(gap.reason);
  }
  std::vector<Gap> news;
  for (const Gap& gap : window.gaps) {
    if (gap.is_of_labels()) continue;
    if (gap.type == ProfileType::ContentionCount &&
        std::ranges::count(window.gaps, Gap{gap.service, ProfileType::Contention, gap.reason}) > 0)
      continue;
    Entry* entry = entry_for(gap.service, now);
    if (entry == nullptr) continue;
    entry->sampled_at = now;
    if (entry->gaps.size() >= max_gaps_of_service && !entry->gaps.contains(gap)) continue;
    entry->gaps.insert_or_assign(gap, Sighting{now});
    if (!known_reasons.contains(gap.reason)) news.push_back(gap);
  }
  return news;
}

ServiceTable::Entry* ServiceTable::entry_for(const std::string& name, SteadyTime now) {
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

std::vector<Service> ServiceTable::services() const {
  std::vector<Service> services;
  services.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) {
    Service& service = services.emplace_back(entry.service);
    for (const auto& [gap, seen] : entry.gaps) {
      if (seen.stands) service.gaps.push_back(gap);
    }
  }
  std::ranges::sort(services, [](const Service& a, const Service& b) {
    return std::tie(b.cores, b.quality.samples, a.name) <
           std::tie(a.cores, a.quality.samples, b.name);
  });
  return services;
}

}  // namespace wick::status
