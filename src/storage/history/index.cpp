#include "history/index.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "format2.pb.h"
#include "history/columns.hpp"

namespace wick::history {
namespace {

constexpr size_t max_sample_keys = 64;

// Damaged times wrap around, and are then refused.
int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

int64_t wrapping_difference(Duration a, Duration b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a.count()) - static_cast<uint64_t>(b.count()));
}

void encode_windows(const Index& index, format2::Index& stored) {
  for (const WindowEntry& window : index.windows) {
    stored.add_window_starts(window.start.time_since_epoch().count());
    stored.add_window_durations(window.duration.count());
    stored.add_window_profile_counts(window.profiles.size());
    stored.add_window_gap_counts(window.gaps.size());
    for (const uint32_t gap : window.gaps) stored.add_window_gaps(gap);
    for (const ProfileEntry& profile : window.profiles) {
      stored.add_profile_series(profile.series);
      stored.add_profile_parts(profile.part);
      stored.add_profile_totals(profile.total);
      stored.add_profile_starts(
          wrapping_difference(profile.start.time_since_epoch(), window.start.time_since_epoch()));
      stored.add_profile_durations(wrapping_difference(profile.duration, window.duration));
    }
  }
}

Result<> decode_parts(const format2::Index& stored, uint64_t offset, uint64_t end, Index& index) {
  Columns columns;
  auto checksums = columns.of(stored.section_checksums());
  index.parts.resize(stored.section_sizes_size() / 2);
  auto sizes = columns.of(stored.section_sizes());
  for (PartEntry& part : index.parts) {
    for (Section* section : {&part.stacks, &part.samples}) {
      *section = {offset, sizes.next(), checksums.next()};
      offset += section->size;
    }
  }
  if (!columns.ok() || offset != end) return damaged("the index does not match the file's size");
  return {};
}

Result<> decode_windows(const format2::Index& stored, const std::vector<uint32_t>& known_gaps,
                        Index& index) {
  Columns columns;
  auto durations = columns.of(stored.window_durations());
  auto profile_counts = columns.of(stored.window_profile_counts());
  auto gap_counts = columns.of(stored.window_gap_counts());
  auto gaps = columns.of(stored.window_gaps());
  auto series = columns.of(stored.profile_series());
  auto parts = columns.of(stored.profile_parts());
  auto totals = columns.of(stored.profile_totals());
  auto profile_starts = columns.of(stored.profile_starts());
  auto profile_durations = columns.of(stored.profile_durations());
  for (const int64_t start : stored.window_starts()) {
    const int64_t duration = durations.next();
    WindowEntry window{WallTime(Duration(start)), Duration(duration)};
    if (!ProfileEntry{.start = window.start, .duration = window.duration}.has_possible_time()) {
      return damaged("a window has an impossible time");
    }
    for (const uint32_t gap : gaps.take(gap_counts.next())) {
      if (gap >= known_gaps.size()) return damaged("a gap is missing");
      if (known_gaps[gap] != UINT32_MAX) window.gaps.push_back(known_gaps[gap]);
    }
    window.profiles.resize(profile_counts.next_below(series.remaining() + 1));
    for (ProfileEntry& profile : window.profiles) {
      profile = {.series = series.next_below(index.series.size()),
                 .part = parts.next_below(index.parts.size()),
                 .start = WallTime(Duration(wrapping_sum(start, profile_starts.next()))),
                 .duration = Duration(wrapping_sum(duration, profile_durations.next())),
                 .total = totals.next()};
      if (!columns.ok()) break;
      if (!profile.has_possible_time()) return damaged("a profile has an impossible time");
      profile.position = index.parts[profile.part].profiles++;
    }
    if (!columns.ok()) return damaged("the index is inconsistent");
    index.windows.push_back(std::move(window));
  }
  return {};
}

}  // namespace

std::string_view Series::service() const {
  const auto name = labels.find("service_name");
  return name == labels.end() ? std::string_view() : name->second;
}

bool ProfileEntry::has_possible_time() const {
  return start >= WallTime() && duration >= Duration() && duration <= WallTime::max() - start;
}

Profile Index::heading(const ProfileEntry& entry) const {
  return {series[entry.series].labels, series[entry.series].value_type, entry.start,
          entry.duration};
}

Result<std::string> encode_index(const Index& index, SectionPacker& packer) {
  format2::Index stored;
  for (const auto& [labels, measured, sample_keys] : index.series) {
    format2::Index::Series& series = *stored.add_series();
    for (const auto& [name, value] : labels) {
      format2::Index::Label& label = *series.add_labels();
      label.set_name(name);
      label.set_value(value);
    }
    for (const std::string& key : sample_keys) series.add_sample_keys(key);
    series.set_type(std::string(measured.type.text()));
    series.set_unit(measured.unit);
    series.set_period(measured.period);
    series.set_counts_goroutines(measured.counts_goroutines);
  }
  for (const Gap& gap : index.gaps) {
    format2::Index::Gap& entry = *stored.add_gaps();
    entry.set_service(gap.service);
    entry.set_subject(std::string(gap.subject()));
    entry.set_reason(gap.reason);
  }
  for (const PartEntry& part : index.parts) {
    for (const Section& section : {part.stacks, part.samples}) {
      stored.add_section_sizes(section.size);
      stored.add_section_checksums(section.checksum);
    }
  }
  encode_windows(index, stored);
  return packer.pack(stored);
}

Result<Index> decode_index(std::string_view section, uint64_t first_offset, uint64_t end_offset) {
  format2::Index stored;
  TRY(unpack(section, stored));
  if (std::max({stored.series_size(), stored.gaps_size(), stored.section_sizes_size() / 2,
                stored.window_starts_size(), stored.profile_series_size()}) > max_index_rows) {
    return damaged("the index is too large");
  }
  Index index;
  for (const format2::Index::Series& each : stored.series()) {
    index.series.push_back(TRY(decode_series(each)));
    index.series.back().value_type.counts_goroutines = each.counts_goroutines();
    for (const std::string& key : each.sample_keys() | std::views::take(max_sample_keys))
      index.series.back().sample_keys.insert(repair_utf8(key));
  }
  std::vector<uint32_t> known_gaps;
  for (const format2::Index::Gap& each : stored.gaps()) {
    auto gap = Gap::about(repair_utf8(each.service()), each.subject(), repair_utf8(each.reason()));
    known_gaps.push_back(gap ? index.gaps.size() : UINT32_MAX);
    if (gap) index.gaps.push_back(std::move(*gap));
  }
  TRY(decode_parts(stored, first_offset, end_offset, index));
  TRY(decode_windows(stored, known_gaps, index));
  return index;
}

}  // namespace wick::history
