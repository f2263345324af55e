#include "query/report.hpp"

namespace wick::query {

std::optional<double> cores(const Metadata& metadata, const std::optional<TimeRange>& range) {
  if (!range || range->length() <= Duration::zero() || metadata.measured.unit != "nanoseconds") {
    return std::nullopt;
  }
  return static_cast<double>(metadata.total) / static_cast<double>(range->length().count());
}

Metadata describe_profile(const Profile& profile) {
  Metadata metadata{.measured = profile.value_type, .total = profile.total()};
  metadata.unfiltered_total = metadata.total;
  const auto service = profile.labels.find(service_label);
  if (service != profile.labels.end()) metadata.service = service->second;
  if (profile.start != WallTime() || profile.duration > Duration::zero()) {
    metadata.range = {profile.start, profile.start + profile.duration};
  }
  return metadata;
}

Answer<Fetched> fetch(const ProfileSource& source, const Selector& selector,
                      const StackFilter& filter) {
  auto selected = source.select(selector);
  if (!selected) return tl::unexpected(std::move(selected.error()));
  Metadata metadata = describe_profile(selected->profile);
  if (!selector.service.empty()) metadata.service = selector.service;
  metadata.source = source.kind();
  metadata.sampled = selected->sampled;
  filter.apply(selected->profile);
  metadata.total = selected->profile.total();
  if (metadata.total == 0) {
    return no_data("filtered_out", "there are samples, but --focus and --hide leave none of them");
  }
  return Fetched{std::move(selected->profile), std::move(metadata)};
}

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options) {
  return {std::move(metadata), top_table(profile, options.detail, options.top),
          flame_tree(profile, options.detail, options.max_nodes)};
}

}  // namespace wick::query
