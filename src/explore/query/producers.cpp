#include "query/producers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pyroscope/labels.hpp"
#include "pyroscope/selector.hpp"
#include "query/source.hpp"

namespace wick::query {
namespace {

constexpr size_t max_noted_services = 20'000;
constexpr size_t max_producers = 8;
constexpr size_t max_named_services = 3;

}  // namespace

void Producers::note(const std::string& service, const Labels& labels, int64_t time) {
  if (service.empty()) return;
  if (by_service_.size() == max_noted_services && !by_service_.contains(service)) return;
  ByProducer& seen = by_service_[service];
  const std::string producer = label_value(labels, pyroscope::producer_label);
  if (seen.size() == max_producers && !seen.contains(producer)) return;
  Sighting& sighting = seen[producer];
  sighting = {std::min(sighting.first, time), std::max(sighting.last, time)};
}

// Samples with no producer that end where Wick's begin are those of Alloy, or of a Wick that did
// not name itself, before this one took over.
bool Producers::is_upgrade(const ByProducer& seen) {
  if (seen.size() != 2 || !seen.contains("") || !seen.contains(pyroscope::producer_name))
    return false;
  const Sighting& before = seen.at("");
  const Sighting& after = seen.find(pyroscope::producer_name)->second;
  return before.first < after.first && before.last <= after.first && before.last < after.last;
}

std::vector<std::string> Producers::warnings() const {
  std::vector<std::string> found;
  size_t mixed = 0;
  for (const auto& [service, seen] : by_service_) {
    if (seen.size() < 2 || is_upgrade(seen) || ++mixed > max_named_services) continue;
    std::vector<std::string> names;
    for (const auto& [producer, sighting] : seen) {
      if (producer == pyroscope::producer_name) {
        names.insert(names.begin(), "Wick");
      } else {
        names.push_back(producer.empty() ? "one that gives no name"
                                         : fmt::format("an SDK ({})", producer));
      }
    }
    found.push_back(fmt::format(
        "\"{}\" has samples from more than one profiler, so a process that both watch counts "
        "twice: {}. Select one with --label {}={}",
        service, fmt::join(names, " and "), pyroscope::producer_label,
        seen.contains(pyroscope::producer_name) ? pyroscope::producer_name
                                                : std::string_view(seen.rbegin()->first)));
  }
  if (mixed > max_named_services) {
    found.push_back(fmt::format("so do {} more services", mixed - max_named_services));
  }
  return found;
}

}  // namespace wick::query
