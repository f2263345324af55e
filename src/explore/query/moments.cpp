#include "query/moments.hpp"

#include <algorithm>

#include "query/episodes.hpp"
#include "query/merger.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_thread_rows = 16;
constexpr int64_t most_steps = 900;
// No window starts so long before its samples.
constexpr Duration longest_window = 1h;

// One profile with the timings of all windows, for the part of the range that they cover. Nothing
// if there is no sample.
Result<std::optional<Selected>> read_timed(const ProfileSource& source, const Selector& selector,
                                           const StackFilter& filter) {
  Merger merger;
  std::optional<WallTime> origin;
  TimeRange range{WallTime::max(), WallTime::min()};
  TRY(source.windows(selector, [&](Profile profile) {
    if (!origin) origin = (source.is_file() ? profile.start : selector.range.from) - longest_window;
    range = {std::min(range.from, profile.start),
             std::max(range.to, profile.start + profile.duration)};
    filter.apply(profile);
    return merger.add_with_timings(profile, *origin);
  }));
  if (merger.empty()) return std::nullopt;
  if (!source.is_file())
    range = {std::max(range.from, selector.range.from), std::min(range.to, selector.range.to)};
  range.from = *origin + std::chrono::floor<std::chrono::milliseconds>(range.from - *origin);
  Selected selected = std::move(merger).finish(range);
  const auto before = static_cast<uint32_t>((range.from - *origin) / 1ms);
  for (SampleTiming& timing : selected.profile.sample_timings)
    timing.millisecond = std::max(timing.millisecond, before) - before;
  return selected;
}

void spread_over(std::map<int64_t, int64_t>& steps, WallTime start, Duration step, Extent extent,
                 int64_t value, WallTime end) {
  extent = {std::clamp(extent.from, start, end), std::clamp(extent.to, start, end - 1ns)};
  for (int64_t at = (extent.from - start) / step; start + at * step <= extent.to; ++at) {
    if (const int64_t part = extent.share(value, {start + at * step, start + (at + 1) * step});
        part > 0)
      steps[at] += part;
  }
}

void add_charts(const Profile& profile, Moments& moments) {
  const WallTime end = profile.start + profile.duration;
  moments.start = std::chrono::floor<std::chrono::seconds>(profile.start);
  moments.step = heat_row * ((end - moments.start - 1ns) / heat_row / most_steps + 1);
  std::map<std::string_view, ThreadRow> rows;
  for (const Sample& sample : profile.samples) {
    ThreadRow& row =
        rows[value_in(profile, profile.label_sets[sample.context.labels], thread_label)];
    for (const SampleTiming& timing : profile.timings(sample)) {
      const Extent extent = Extent::of(timing, profile.start);
      spread_over(moments.heat, moments.start, heat_row, extent, timing.value, end);
      spread_over(row.steps, moments.start, moments.step, extent, timing.value, end);
      row.total += timing.value;
    }
  }
  for (auto& [name, row] : rows) {
    row.name = name;
    if (row.total > 0) moments.threads.push_back(std::move(row));
  }
  std::ranges::stable_sort(moments.threads, std::greater(), &ThreadRow::total);
  moments.threads.resize(std::min(moments.threads.size(), max_thread_rows));
}

}  // namespace

Result<Moments> find_moments(const Gate& gate, Request request, const ReportOptions& options) {
  const ProfileSource& source = gate.source();
  request.is_exact |= !source.is_file();
  Selector selector = TRY(gate.admit(request));
  if (selector.type_or_cpu().is_level())
    return fail(ErrorKind::Invalid, "{} is read once in each window, so it has no moments",
                selector.type_or_cpu().text());
  const StackFilter filter = TRY(StackFilter::compile(request.filter));
  const bool is_one_request = std::ranges::any_of(selector.labels, [](const auto& label) {
    return is_id_label(label.first) && label.second != absent_value;
  });
  const bool is_cut =
      !source.is_file() && !is_one_request && selector.range.length() > longest_moments;
  if (is_cut) selector.range.from = selector.range.to - longest_moments;
  const std::optional<Selected> selected = TRY(read_timed(source, selector, filter));
  if (!selected) return source.explain_absence(selector);
  const Profile& profile = selected->profile;
  if (profile.sample_timings.empty() || profile.duration > 24h)
    return no_data("no_moments",
                   "these samples do not say when each was taken; Wick's agent and `wick record -o "
                   "FILE.pb.gz` keep that");

  Moments moments{describe_profile(profile, selected->metadata)};
  moments.metadata.source = source.kind();
  moments.metadata.plan = source.is_file() ? std::nullopt : selector.plan;
  moments.metadata.is_exact = true;
  if (is_cut)
    moments.metadata.warnings.push_back(
        fmt::format("this is only the last {} of the range", format_duration(longest_moments)));
  add_charts(profile, moments);
  const std::optional<ProfileType> type = profile.value_type.type.known();
  if (type == ProfileType::Cpu) moments.bursts = find_bursts(profile, options);
  if (type && waiting_types.has(*type)) {
    moments.waits_type = type;
    moments.waits = find_longest_waits(profile, options);
  }
  for (const ProfileType other : {ProfileType::OffCpu, ProfileType::Wall}) {
    if (moments.waits_type || type != ProfileType::Cpu || source.is_file()) break;
    selector.type = other;
    const auto waits = TRY(read_timed(source, selector, filter));
    if (!waits) continue;
    moments.waits_type = other;
    moments.waits = find_longest_waits(waits->profile, options);
  }
  return moments;
}

}  // namespace wick::query
