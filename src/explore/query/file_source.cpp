#include "query/file_source.hpp"

#include "base/text.hpp"
#include "formats/profile_file.hpp"
#include "query/sample_sums.hpp"

namespace wick::query {

Result<Selected> FileSource::select(const Selector& selector) const {
  Profile profile =
      TRY(formats::read_profile_file(path_, {selector.type, selector.labels, selector.service}));
  if (selector.is_exact && !profile.samples.empty()) {
    if (profile.sample_timings.empty())
      return fail(
          ErrorKind::Invalid,
          "{} does not say when its samples were taken, as `wick record -o FILE.pb.gz` does",
          path_);
    const TimeRange range{std::max(selector.range.from, profile.start),
                          std::min(selector.range.to, profile.start + profile.duration)};
    if (range.length() > Duration::zero())
      SampleFilter({}, {{range.from, range.to}}).apply(profile);
    if (range.length() <= Duration::zero() || profile.samples.empty()) {
      return no_data("idle", fmt::format("{} has no samples in that range; it runs from {} to {}",
                                         path_, format_utc_ms(profile.start),
                                         format_utc_ms(profile.start + profile.duration)));
    }
    const auto skipped = std::chrono::floor<std::chrono::milliseconds>(range.from - profile.start);
    for (SampleTiming& timing : profile.sample_timings)
      timing.millisecond -= std::min<uint32_t>(timing.millisecond, skipped.count());
    profile.start += skipped;
    profile.duration = range.to - profile.start;
  }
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
  Profile profile = TRY(select(selector)).profile;
  if (selector.view) selector.view->filter.apply(profile);
  Sums sums;
  sums.measured = profile.value_type;
  const Selector one_step;
  SampleSums adder(one_step, std::chrono::days(1), group_by, sums);
  adder.use(profile, profile.labels);
  for (const Sample& sample : profile.samples)
    TRY(adder.add(sample.context.labels, sample.value, profile.timings(sample), profile.spans, {}));
  TRY(adder.end_window({}));
  return sums;
}

Result<> FileSource::windows(const Selector& selector, const VisitWindow& visit) const {
  return visit(TRY(select(selector)).profile);
}

Result<Catalog> FileSource::catalog(const Selector& selector) const {
  const Profile profile = TRY(select(selector)).profile;
  Catalog catalog;
  catalog.add(profile.labels, profile.value_type.type);
  catalog.add_keys(sample_keys_of(profile));
  return catalog;
}

Failure FileSource::explain_absence(const Selector& /*selector*/) const {
  return no_data("empty_file", fmt::format("{} has no samples", path_));
}

}  // namespace wick::query
