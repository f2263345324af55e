#include "query/services.hpp"

#include <algorithm>

#include "query/timeline.hpp"

namespace wick::query {

Answer<Services> list_services(const ProfileSource& source, const Selector& selector) {
  std::vector<std::string> group_by = instance_labels();
  for (const auto label : {service_label, project_label, version_label})
    group_by.emplace_back(label);
  const Sums sums = ASK(source.sums(selector, std::chrono::days(1), group_by));
  if (sums.groups().empty()) return source.explain_absence(selector);

  struct Tally {
    ServiceRow row;
    std::set<Labels> instances;
  };
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const auto& [group, points] : sums.groups()) {
    Tally& tally = tallies[{label_value(group, service_label), label_value(group, project_label)}];
    for (const auto& [step, value] : points) tally.row.total += value;
    tally.instances.insert(only_labels(group, instance_labels()));
    if (group.contains(version_label)) tally.row.versions.insert(label_value(group, version_label));
  }
  Services services{describe_sums(source, selector, sums)};
  if (source.is_file()) {
    services.metadata.range = describe_profile(ASK(source.select(selector)).profile).range;
  }
  for (auto& [key, tally] : tallies) {
    std::tie(tally.row.name, tally.row.project) = key;
    tally.row.instances = tally.instances.size();
    services.rows.push_back(std::move(tally.row));
  }
  std::ranges::sort(services.rows, [](const ServiceRow& a, const ServiceRow& b) {
    return std::tie(b.total, a.name, a.project) < std::tie(a.total, b.name, b.project);
  });
  return services;
}

}  // namespace wick::query
