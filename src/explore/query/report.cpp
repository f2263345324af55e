#include "query/report.hpp"

#include <algorithm>

#include "formats/common.hpp"
#include "profile/levels.hpp"
#include "query/levels.hpp"
#include "query/period.hpp"
#include "query/timeline.hpp"

namespace wick::query {
namespace {

// Returns the weight of one sample, or 0. A period that is missing or that no sampler can have had
// is replaced: a file saved from Pyroscope claims a second.
int64_t settle_period(Selected& selected) {
  constexpr int64_t shortest_real_period = 1000;
  constexpr int64_t pyroscope_period = 1'000'000'000;
  ValueType& measured = selected.profile.value_type;
  if (measured.unit == formats::samples_unit) return 1;
  // Other types record events of any size, so their values do not tell how many there were.
  if ((measured.type != ProfileType::Cpu && measured.type != ProfileType::Wall) ||
      measured.unit != "nanoseconds")
    return 0;
  const int64_t least = std::ranges::min(selected.profile.samples, {}, &Sample::value).value;
  const bool plausible = measured.period >= shortest_real_period && measured.period / 2 <= least &&
                         measured.period != pyroscope_period;
  if (selected.longest_period > 0 || plausible) {
    return std::max(selected.longest_period, measured.period);
  }
  // A wait counts at its own length, so only a profiler that states a period has counts.
  if (measured.type == ProfileType::Wall) return 0;
  const Periods periods = infer_periods(selected.profile);
  measured.period = periods.shortest;
  return periods.longest;
}

}  // namespace

std::optional<int64_t> Metadata::samples() const {
  if (sample_weight == 0) return std::nullopt;
  return total / sample_weight;
}

Duration Metadata::length() const {
  if (peak) return peak->length;
  if (range && left_out) return range->length() - left_out->length();
  return range ? range->length() : Duration::zero();
}

std::optional<double> Metadata::load(int64_t value, Duration over) const {
  if (measured.type.is_level()) return in_units(value);
  if (over <= Duration::zero() || measured.unit == formats::samples_unit) return std::nullopt;
  const double per_nanosecond = static_cast<double>(value) / static_cast<double>(over.count());
  return measured.unit == "nanoseconds" ? per_nanosecond : per_nanosecond * 1e9;
}

std::string Metadata::load_unit() const {
  if (measured.type == ProfileType::Cpu) return "cores";
  if (measured.unit == "nanoseconds" || measured.type == ProfileType::Threads) return "threads";
  if (measured.type == ProfileType::ContentionCount) return "waits/s";
  return measured.type.is_level() ? measured.unit : measured.unit + "/s";
}

std::optional<double> Metadata::cores(int64_t value, Duration over) const {
  return measured.type == ProfileType::Cpu ? load(value, over) : std::nullopt;
}

Metadata describe_sums(const ProfileSource& source, const Selector& selector, const Sums& sums) {
  Metadata metadata{selector.service, std::string(source.kind()), sums.measured, selector.range};
  metadata.unfiltered_total = metadata.total = sums.total();
  metadata.plan = selector.plan;
  metadata.warnings = sums.warnings;
  return metadata;
}

Metadata describe_levels(const ProfileSource& source, const Selector& selector,
                         const Tracks& tracks) {
  Metadata metadata = describe_sums(source, selector, {});
  metadata.measured = tracks.measured;
  metadata.unfiltered_total = metadata.total = level_parts(tracks, {}).begin()->second;
  metadata.scale = scale_of(tracks.measured);
  metadata.warnings = tracks.warnings;
  return metadata;
}

Profile in_whole_units(Profile profile, int64_t scale) {
  if (scale == 1) return profile;
  const auto place = [&](FrameId frame) {
    return std::tie(profile.name(frame), profile.file(frame), profile.frames[frame].line);
  };
  std::ranges::sort(profile.samples, [&](const Sample& a, const Sample& b) {
    return std::ranges::lexicographical_compare(profile.stack(a), profile.stack(b), {}, place,
                                                place);
  });
  // An export is never empty.
  int64_t left = std::max(scale / 2, scale - profile.total());
  for (Sample& sample : profile.samples) {
    left += sample.value;
    sample.value = left / scale;
    left %= scale;
  }
  std::erase_if(profile.samples, [](const Sample& sample) { return sample.value == 0; });
  return profile;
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

Result<Fetched> fetch(const ProfileSource& source, const Selector& selector,
                      const Request& request) {
  const StackFilter filter = TRY(StackFilter::compile(request.filter));
  Selector narrowed = selector;
  std::optional<Peak> peak;
  if (request.peak_percent > 0) {
    peak = TRY(find_peak(source, selector, request.step, request.peak_percent));
    narrowed.parts = peak->intervals;
  }
  const bool of_levels = reads_levels(source, selector);
  if (request.view && !of_levels) narrowed.view = {*request.view, filter};
  Selected selected = TRY(of_levels ? select_level(source, narrowed) : source.select(narrowed));
  Metadata metadata = describe_profile(selected.profile);
  metadata.scale = selected.scale;
  metadata.instances = selected.instances;
  if (!selector.service.empty()) metadata.service = selector.service;
  metadata.source = source.kind();
  metadata.sampled = selected.sampled;
  if (!selected.profile.samples.empty()) metadata.sample_weight = settle_period(selected);
  if (!source.is_file()) metadata.plan = selector.plan;
  metadata.warnings = std::move(selected.warnings);
  // An exported file then gives the same cores.
  if (peak) selected.profile.duration = peak->length;
  metadata.peak = std::move(peak);
  metadata.unfiltered_total += selected.filtered_out;
  if (!selected.tables) filter.apply(selected.profile);
  metadata.total = selected.profile.total();
  if (metadata.total == 0 && request.filter == FilterPatterns{.hide_idle = true}) {
    return no_data("filtered_out", "every thread was idle, so --hide-idle leaves nothing");
  }
  if (metadata.total == 0) {
    return no_data("filtered_out",
                   "there are samples, but --focus, --hide, --path and --package leave none");
  }
  return Fetched{std::move(selected.profile), std::move(metadata), std::move(selected.tables)};
}

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options,
                   const std::optional<Tables>& known) {
  Tables tables = known ? *known : make_tables(profile, options, options.top);
  for (auto* rows : {&tables.rows, &tables.callers})
    rows->resize(std::min(rows->size(), options.top));
  return {std::move(metadata), std::move(tables.rows),
          flame_tree(profile, options.detail, options.max_nodes),
          options.locations ? std::optional(hot_lines(std::move(tables.lines))) : std::nullopt,
          std::move(tables.callers)};
}

}  // namespace wick::query
