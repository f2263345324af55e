#include "query/report.hpp"

#include <algorithm>

#include "profile/levels.hpp"
#include "query/functions/subject.hpp"
#include "query/levels.hpp"
#include "query/load_time.hpp"
#include "query/period.hpp"
#include "query/timeline.hpp"

namespace wick::query {
namespace {

Result<> settle_time(const ProfileSource& source, const Selector& selector, Selected& selected) {
  Metadata& metadata = selected.metadata;
  std::vector<Stretch> ran;
  metadata.is_exact |= selector.is_exact;
  if (!source.is_file() && !selector.names_request() && !reads_levels(source, selector))
    ran = TRY(load_time(source, selector));
  if (metadata.peak) {
    // For a file that is exported.
    selected.profile.start = ran.empty() ? metadata.peak->intervals.front().from : ran.front().from;
    selected.profile.duration = metadata.peak->length;
  } else if (!ran.empty()) {
    metadata.ran = duration_of(ran);
  }
  return {};
}

}  // namespace

Metadata describe_sums(const ProfileSource& source, const Selector& selector, const Sums& sums) {
  Metadata metadata{selector.service, std::string(source.kind()), sums.measured, selector.range};
  metadata.unfiltered_total = metadata.total = sums.total();
  metadata.plan = selector.plan;
  metadata.is_exact = selector.is_exact;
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

Metadata describe_profile(const Profile& profile, Metadata known) {
  known.measured = profile.value_type;
  known.total = profile.total();
  known.unfiltered_total = std::max(known.unfiltered_total, known.total);
  known.service = label_value(profile.labels, service_label);
  if (profile.start != WallTime() || profile.duration > Duration::zero()) {
    known.range = {profile.start, profile.start + profile.duration};
  }
  return known;
}

Result<std::optional<Peak>> narrow_to_peak(const ProfileSource& source, Selector& selector,
                                           const Request& request) {
  if (request.peak_percent <= 0) return std::nullopt;
  Peak peak = TRY(find_peak(source, selector, request.step, request.peak_percent));
  selector.parts = peak.intervals;
  return peak;
}

Result<Selected> fetch(const ProfileSource& source, const Selector& selector,
                       const Request& request) {
  const StackFilter filter = TRY(StackFilter::compile(request.filter));
  Selector narrowed = selector;
  std::optional<Peak> peak = TRY(narrow_to_peak(source, narrowed, request));
  const bool of_levels = reads_levels(source, selector);
  if (request.view && !of_levels) narrowed.view = {*request.view, filter};
  Selected selected = TRY(of_levels ? select_level(source, narrowed) : source.select(narrowed));
  Metadata& metadata = selected.metadata;
  metadata = describe_profile(selected.profile, std::move(metadata));
  if (!selector.service.empty()) metadata.service = selector.service;
  metadata.source = source.kind();
  if (!selected.profile.samples.empty()) metadata.sample_weight = settle_weight(selected);
  if (!source.is_file()) metadata.plan = selector.plan;
  metadata.peak = std::move(peak);
  TRY(settle_time(source, narrowed, selected));
  if (!selected.digest) filter.apply(selected.profile);
  metadata.total = selected.profile.total();
  if (metadata.total == 0 && request.filter == FilterPatterns{.hide_idle = true}) {
    return no_data("filtered_out", "every thread was idle, so --hide-idle leaves nothing");
  }
  if (metadata.total == 0) {
    return no_data("filtered_out",
                   "there are samples, but --focus, --hide, --path and --package leave none");
  }
  return selected;
}

const Site* Report::busiest_line(const Site& function) const {
  const auto found = caller_lines.find(function.name);
  if (found == caller_lines.end() || found->second.front().site.line == 0) return nullptr;
  return &found->second.front().site;
}

Report make_report(const Profile& profile, Metadata metadata, const ReportOptions& options,
                   const std::optional<Digest>& digest) {
  Subject subject(profile, options, digest);
  subject.name_apart();
  const Profile shown = subject.with_frames(options.frames);
  Tables tables = subject.tables(shown);
  sort_rows(tables.rows, options.order);
  sort_rows(tables.callers, Order::Self);
  const bool has_outside = !tables.callers.empty() && is_outside(tables.callers.back().site);
  const int64_t outside = has_outside ? tables.callers.back().self : 0;
  for (auto* rows : {&tables.rows, &tables.callers})
    rows->resize(std::min(rows->size(), options.top));
  FlameTree flame = flame_tree(shown, options.detail, options.max_nodes);
  for (Site& site : std::span(flame.sites).subspan(1)) subject.describe(site);
  std::ranges::move(subject.warnings(), std::back_inserter(metadata.warnings));
  return {std::move(metadata),
          std::move(tables.rows),
          std::move(flame),
          options.locations ? std::optional(hot_lines(tables.lines)) : std::nullopt,
          std::move(tables.callers),
          hot_lines(tables.caller_lines),
          outside,
          options.frames,
          options.order,
          subject.functions().has_own(),
          subject.functions().has_interpreter()};
}

}  // namespace wick::query
