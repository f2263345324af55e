#include "query/file_source.hpp"

#include "base/text.hpp"
#include "formats/profile_file.hpp"

namespace wick::query {

Result<Selected> FileSource::select(const Selector& selector) const {
  Profile profile =
      TRY(formats::read_profile_file(path_, {selector.type, selector.labels, selector.service}));
  const auto named = profile.labels.find(service_label);
  const bool has_name = named != profile.labels.end();
  if (!profile.samples.empty()) {
    const auto ran = profile.labels.extract(std::string(load_time_label));
    Selected selected{std::move(profile)};
    if (ran) selected.metadata.ran = Duration(parse_integer<int64_t>(ran.mapped()).value_or(0));
    if (!selector.service.empty() && !has_name) {
      selected.metadata.warnings.push_back(
          fmt::format("{} names no service, so all of it is shown", path_));
    }
    return selected;
  }
  if (selector.confined) return no_data("no_such_labels", "the file has no such samples");
  if (!selector.service.empty() && has_name && named->second != selector.service) {
    return no_data("unknown_service",
                   fmt::format("{} is a profile of \"{}\", not of \"{}\"", path_, named->second,
                               selector.service),
                   {{"nearest", named->second}});
  }
  Labels wanted = selector.labels;
  if (!selector.service.empty() && has_name) wanted.emplace(service_label, selector.service);
  if (wanted.empty()) return no_data("empty_file", fmt::format("{} has no samples", path_));
  return no_data("no_such_labels",
                 fmt::format("{} has no samples with {}", path_, describe(wanted)));
}

Result<Sums> FileSource::sums(const Selector& selector, Duration /*step*/,
                              const std::vector<std::string>& group_by) const {
  const Profile profile = TRY(select(selector)).profile;
  Sums sums;
  sums.measured = profile.value_type;
  TRY(sums.add(only_labels(profile.labels, group_by), 0, profile.total()));
  return sums;
}

Result<Catalog> FileSource::catalog(const Selector& selector) const {
  const Profile profile = TRY(select(selector)).profile;
  Catalog catalog;
  catalog.add(profile.labels, profile.value_type.type);
  return catalog;
}

Failure FileSource::explain_absence(const Selector& /*selector*/) const {
  return no_data("empty_file", fmt::format("{} has no samples", path_));
}

}  // namespace wick::query
