#include "query/file_source.hpp"

#include "base/log.hpp"
#include "formats/profile_file.hpp"

namespace wick::query {

Answer<Selected> FileSource::select(const Selector& selector) const {
  Profile profile =
      TRY(formats::read_profile_file(path_, {selector.type, selector.labels, selector.service}));
  const auto named = profile.labels.find(service_label);
  const bool has_name = named != profile.labels.end();
  if (!profile.samples.empty()) {
    if (!selector.service.empty() && !has_name) {
      log::warning("{} names no service, so all of it is shown", path_);
    }
    return Selected{std::move(profile)};
  }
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

}  // namespace wick::query
