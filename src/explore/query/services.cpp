#include "query/services.hpp"

#include <algorithm>

#include "profile/types.hpp"
#include "query/levels.hpp"
#include "query/load_time.hpp"

namespace wick::query {
namespace {

struct ServiceTally {
  ServiceRow row;
  std::set<Labels> instances;
  bool listed = false;
};

std::vector<std::string> service_keys() {
  return {std::string(service_label), std::string(project_label)};
}

// In the order of --type's help. A file has one.
Result<std::vector<std::optional<TypeName>>> types_to_list(const ProfileSource& source,
                                                           const Selector& selector) {
  if (source.is_file()) return std::vector{selector.type};
  const std::set<TypeName> held = TRY(source.types(selector));
  std::vector<std::optional<TypeName>> types;
  for (const TypeFacts& facts : profile_types) {
    if (held.contains(facts.type) || selector.type_or_cpu() == facts.type)
      types.emplace_back(facts.type);
  }
  return types;
}

}  // namespace

Result<Services> list_services(const ProfileSource& source, const Selector& selector) {
  std::vector<std::string> group_by = instance_labels();
  for (const auto label : {service_label, project_label, version_label})
    group_by.emplace_back(label);

  Services services;
  std::optional<LoadTimes> times;
  std::map<Labels, ServiceTally> tallies;
  for (const auto& type : TRY(types_to_list(source, selector))) {
    Selector typed = selector;
    typed.type = type;
    const bool shown = source.is_file() || type == selector.type_or_cpu();
    const bool is_timed = shown && !source.is_file() && !reads_levels(source, selector);
    if (is_timed) times.emplace(TRY(LoadTimes::read(source, typed, service_keys(), group_by)));
    const Sums& sums =
        is_timed ? times->sums() : TRY(source.sums(typed, std::chrono::days(1), group_by));
    if (shown) services.metadata = describe_sums(source, selector, sums);
    for (const auto& [group, total] : sums.totals()) {
      ServiceTally& tally = tallies[only_labels(group, service_keys())];
      ServiceRow& row = tally.row;
      const TypeName name = source.is_file() ? sums.measured.type : typed.type_or_cpu();
      if (row.types.empty() || row.types.back() != name) row.types.push_back(name);
      if (shown) row.total += total;
      if (!shown && selector.type) continue;
      tally.listed = true;
      tally.instances.insert(only_labels(group, instance_labels()));
      if (group.contains(version_label)) row.versions.insert(label_value(group, version_label));
    }
  }
  if (reads_levels(source, selector)) {
    const Tracks tracks = TRY(read_tracks(source, selector));
    services.metadata = describe_levels(source, selector, tracks);
    auto levels = own_levels(tracks, service_keys());
    for (auto& [key, tally] : tallies) {
      tally.listed = tally.listed && levels.contains(key);
      tally.row.total = levels[key];
    }
  }
  if (source.is_file()) {
    const Selected whole = TRY(source.select(selector));
    services.metadata.range = describe_profile(whole.profile).range;
    services.metadata.ran = whole.metadata.ran;
  }
  if (times) services.metadata.ran = duration_of(TRY(times->of()));
  for (auto& [key, tally] : tallies) {
    if (!tally.listed) continue;
    tally.row.load_time = times ? duration_of(TRY(times->of(key))) : services.metadata.load_time();
    tally.row.name = label_value(key, service_label);
    tally.row.project = label_value(key, project_label);
    tally.row.instances = tally.instances.size();
    services.rows.push_back(std::move(tally.row));
  }
  if (services.rows.empty()) return source.explain_absence(selector);
  std::ranges::sort(services.rows, [](const ServiceRow& a, const ServiceRow& b) {
    return std::tie(b.total, a.name, a.project) < std::tie(a.total, b.name, b.project);
  });
  return services;
}

}  // namespace wick::query
