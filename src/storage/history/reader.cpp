#include "history/reader.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/read_ahead.hpp"
#include "formats/too_much_data.hpp"
#include "history/columns.hpp"
#include "history/folder.hpp"
#include "history/history_file.hpp"
#include "profile/position_index.hpp"

namespace wick::history {
namespace {

constexpr size_t max_damage_messages = 10;
constexpr int max_listings = 1000;

using Entries = std::span<const ProfileEntry>;

std::optional<Coverage> covered_by(const std::vector<FileName>& names) {
  if (names.empty()) return std::nullopt;
  return Coverage{std::ranges::min(names, {}, &FileName::start).start,
                  std::ranges::max(names, {}, &FileName::end).end()};
}

// Goes through the selected profiles of each file, in groups that have the same `key`.
class Scan {
 public:
  using Key = uint32_t ProfileEntry::*;
  using Visit = std::function<Result<>(const HistoryFile&, std::vector<ProfileEntry>&)>;

  Scan(const Selection& selection, Key key) : selection_(selection), key_(key) {}

  Result<ReadReport> run(const Visit& visit) {
    const Folder folder = TRY(Folder::open(selection_.state_dir, "history"));
    for (int listing = 0; listing < max_listings; ++listing) {
      if (TRY(visit_files(folder, visit))) return report_;
    }
    return fail(ErrorKind::Unavailable, "history changes faster than it can be read; try again");
  }

  // Passes on what could be read.
  template <typename T>
  Result<> unless_damaged(Result<T> read, const auto& use) {
    if (read) return use(std::move(*read));
    note_damage(read.error());
    return {};
  }

 private:
  void note_damage(const Error& error) {
    if (std::exchange(is_damaged_, true) || ++report_.damaged > max_damage_messages) return;
    report_.damage.push_back(fmt::format("{}: {}", path_, error.message));
  }

  bool overlaps(WallTime start, Duration duration) const {
    // The second test is for a window of no length.
    return start < selection_.to &&
           (start + duration > selection_.from || start == selection_.from);
  }

  // False if a file has gone since the listing: the agent pruned it, or merged it into a block.
  Result<bool> visit_files(const Folder& folder, const Visit& visit) {
    const std::vector<FileName> names = without_merged(TRY(folder.list_while_written()));
    report_.coverage = covered_by(names);
    const uint64_t first_unread = next_sequence_;
    for (const FileName& name : names) {
      if (name.next_sequence() <= first_unread || !overlaps(name.start, name.duration)) continue;
      path_ = folder.path(name.text());
      is_damaged_ = false;
      const auto file = open_history_file(folder, name);
      if (file) {
        TRY(visit_file(*file, std::max(first_unread, name.sequence) - name.sequence, visit));
      } else if (file.error().kind == ErrorKind::Gone) {
        return false;
      } else if (file.error().kind == ErrorKind::Rejected) {
        return fail(ErrorKind::Invalid, "{}: {}", path_, file.error().message);
      } else {
        note_damage(file.error());
      }
      next_sequence_ = name.next_sequence();
    }
    return true;
  }

  Result<> visit_file(const HistoryFile& file, size_t first_window, const Visit& visit) {
    const Index& index = file.index();
    std::vector<uint8_t> has_series;
    has_series.reserve(index.series.size());
    for (const Series& series : index.series) {
      has_series.push_back(!selection_.has_series || selection_.has_series(series) ? 1 : 0);
    }
    std::vector<std::vector<ProfileEntry>> groups(
        std::max(index.series.size(), index.parts.size()));
    for (const WindowEntry& window : std::span(index.windows).subspan(first_window)) {
      if (!overlaps(window.start, window.duration)) continue;
      ++report_.windows;
      if (selection_.on_window) selection_.on_window(window);
      for (const uint32_t gap : window.gaps) {
        if (selection_.on_gap) selection_.on_gap(index.gaps[gap], window.start);
      }
      for (const ProfileEntry& entry : window.profiles) {
        if (has_series[entry.series] == 0) continue;
        if (selection_.has_profile && !selection_.has_profile(entry)) continue;
        groups[entry.*key_].push_back(entry);
      }
    }
    for (std::vector<ProfileEntry>& group : groups) {
      if (group.empty()) continue;
      if (selection_.is_abandoned && selection_.is_abandoned()) {
        return fail(ErrorKind::Unavailable, "the query was stopped");
      }
      TRY(visit(file, group));
    }
    return {};
  }

  const Selection& selection_;
  Key key_;
  ReadReport report_;
  uint64_t next_sequence_ = 0;
  std::string path_;  // of the file that is being read
  bool is_damaged_ = false;
};

bool is_filtered(const Index& index, Entries entries, const SampleFilter& filter) {
  return std::ranges::any_of(entries, [&](const ProfileEntry& entry) {
    return filter.may_drop(index.series[entry.series].labels,
                           index.series[entry.series].sample_keys);
  });
}

// With its samples. `entries` are left with those that have any, and with their totals.
Result<Part> filtered_part(const HistoryFile& file, const SampleFilter& filter,
                           std::vector<ProfileEntry>& entries) {
  Part part = TRY(file.part(entries.front().part, Samples::Read));
  if (!is_filtered(file.index(), entries, filter)) return part;
  std::map<uint32_t, std::vector<uint8_t>> kept_sets;  // by series
  std::vector<SampleTiming> kept;
  for (ProfileEntry& entry : entries) {
    std::vector<uint8_t>& is_kept = kept_sets[entry.series];
    if (is_kept.empty())
      is_kept = filter.kept_sets(part.names, file.index().series[entry.series].labels);
    StoredProfile& profile = part.profiles[entry.position];
    std::span<const SampleTiming> rest = profile.timings;
    kept.clear();
    entry.total = 0;
    for (StoredSample& sample : profile.samples) {
      const auto timings = std::exchange(rest, rest.subspan(sample.timings)).first(sample.timings);
      const size_t before = kept.size();
      sample.value = is_kept[sample.context.labels] == 0
                         ? 0
                         : filter.keep(sample.value, timings, profile.spans, entry.start, kept);
      sample.timings = static_cast<uint32_t>(kept.size() - before);
      entry.total += sample.value;
    }
    profile.timings.swap(kept);
    std::erase_if(profile.samples, [](const StoredSample& sample) {
      return sample.value == 0 && sample.timings == 0;
    });
  }
  std::erase_if(entries, [](const ProfileEntry& entry) { return entry.total <= 0; });
  return part;
}

// For each series, an entry that lasts from its first window to its last.
std::map<uint32_t, ProfileEntry> spans_of(Entries entries) {
  std::map<uint32_t, ProfileEntry> spans;
  for (const ProfileEntry& entry : entries) {
    const auto [known, is_new] = spans.try_emplace(entry.series, entry);
    ProfileEntry& span = known->second;
    if (!is_new && __builtin_add_overflow(span.total, entry.total, &span.total))
      span.total = INT64_MAX;
    const WallTime end = std::max(span.start + span.duration, entry.start + entry.duration);
    span.start = std::min(span.start, entry.start);
    span.duration = end - span.start;
  }
  return spans;
}

// Adds up equal samples by their numbers, before any stack is spelled out.
Result<StoredProfile> merge_series(const Part& part, Entries entries, uint32_t series,
                                   const std::function<int64_t(const ProfileEntry&)>& weight) {
  StoredProfile merged;
  PositionIndex known;
  Magnitude magnitude;
  for (const ProfileEntry& entry : entries) {
    if (entry.series != series) continue;
    const int64_t factor = weight(entry);
    for (const StoredSample& sample : part.profiles[entry.position].samples) {
      int64_t value = 0;
      if (__builtin_mul_overflow(sample.value, factor, &value) || !magnitude.add(value))
        return formats::too_much_data();
      auto& samples = merged.samples;
      const uint32_t at = known.find_or_add(
          BytesHash()(std::array{sample.stack, sample.context.labels}), samples.size(),
          [&](uint32_t other) {
            return samples[other].stack == sample.stack && samples[other].context == sample.context;
          });
      if (at == samples.size())
        samples.push_back({.stack = sample.stack, .context = sample.context});
      samples[at].value += value;
    }
  }
  return merged;
}

// Whether each of their series has all of its profiles in that part among them, and several.
bool are_summarised(const Index& index, Entries entries,
                    const std::map<uint32_t, size_t>& selected) {
  size_t stored = 0;
  for (const WindowEntry& window : index.windows) {
    stored += std::ranges::count_if(window.profiles, [&](const ProfileEntry& entry) {
      return entry.part == entries.front().part && selected.contains(entry.series);
    });
  }
  return stored == entries.size() &&
         std::ranges::all_of(selected, [](const auto& each) { return each.second > 1; });
}

struct SummedPart {
  Part part;
  std::vector<int64_t> values;
  Magnitude magnitude;

  void add(const auto& rows) {
    values.resize(part.stacks.size());
    for (const auto& row : rows) {
      if (magnitude.add(row.value)) values[row.stack] += row.value;
    }
  }
};

Result<SummedPart> sum_part(const HistoryFile& file, const SampleFilter& filter,
                            std::vector<ProfileEntry>& entries) {
  const uint32_t number = entries.front().part;
  std::map<uint32_t, size_t> selected;  // how many profiles, by series
  for (const ProfileEntry& entry : entries) ++selected[entry.series];
  if (!is_filtered(file.index(), entries, filter) &&
      are_summarised(file.index(), entries, selected)) {
    SummedPart sum{TRY(file.part(number, Samples::Skip))};
    for (const Summary& summary : sum.part.summaries) {
      if (selected.erase(summary.series) > 0) sum.add(summary.values);
    }
    if (selected.empty()) return sum;
  }
  SummedPart sum{TRY(filtered_part(file, filter, entries))};
  for (const ProfileEntry& entry : entries) sum.add(sum.part.profiles[entry.position].samples);
  return sum;
}

}  // namespace

Result<ReadReport> read_index(const Selection& selection,
                              const std::function<Result<>(const Series&, Entries)>& visit) {
  return Scan(selection, &ProfileEntry::series).run([&](const HistoryFile& file, Entries entries) {
    return visit(file.index().series[entries.front().series], entries);
  });
}

Result<ReadReport> read_profiles(const Selection& selection,
                                 const std::function<Result<>(Profile)>& visit) {
  Scan scan(selection, &ProfileEntry::part);
  return scan.run([&](const HistoryFile& file, std::vector<ProfileEntry>& entries) {
    const auto each_window = [&](const Part& part) -> Result<> {
      for (const ProfileEntry& entry : entries) {
        TRY(scan.unless_damaged(extract(file.index(), entry, part), visit));
      }
      return {};
    };
    return scan.unless_damaged(filtered_part(file, selection.filter, entries), each_window);
  });
}

Result<ReadReport> read_parts(const Selection& selection,
                              const std::function<bool(const Series&)>& needs_part,
                              const VisitPart& visit) {
  Scan scan(selection, &ProfileEntry::part);
  return scan.run([&](const HistoryFile& file, std::vector<ProfileEntry>& entries) {
    const Index& index = file.index();
    const auto needs = [&](const ProfileEntry& entry) {
      return needs_part(index.series[entry.series]);
    };
    if (!is_filtered(index, entries, selection.filter) && std::ranges::none_of(entries, needs))
      return visit(index, entries, nullptr);
    return scan.unless_damaged(filtered_part(file, selection.filter, entries),
                               [&](const Part& part) { return visit(index, entries, &part); });
  });
}

Result<ReadReport> read_merged(const Selection& selection,
                               const std::function<int64_t(const ProfileEntry&)>& weight,
                               const std::function<Result<>(Profile)>& visit) {
  Scan scan(selection, &ProfileEntry::part);
  return scan.run([&](const HistoryFile& file, std::vector<ProfileEntry>& entries) {
    const auto each_series = [&](const Part& part) -> Result<> {
      for (const auto& [series, span] : spans_of(entries)) {
        const StoredProfile merged = TRY(merge_series(part, entries, series, weight));
        TRY(scan.unless_damaged(extract(file.index(), span, part, merged), visit));
      }
      return {};
    };
    return scan.unless_damaged(filtered_part(file, selection.filter, entries), each_series);
  });
}

Result<ReadReport> read_sums(const Selection& selection,
                             const std::function<Result<>(const PartSum&)>& visit) {
  Scan scan(selection, &ProfileEntry::part);
  ReadReport report;
  const auto read_all = [&](const auto& pass_on) -> Result<> {
    report = TRY(scan.run([&](const HistoryFile& file, std::vector<ProfileEntry>& entries) {
      return scan.unless_damaged(
          sum_part(file, selection.filter, entries), [&](SummedPart sum) -> Result<> {
            if (!sum.magnitude.fits()) return formats::too_much_data();
            if (entries.empty()) return {};
            PartSum next{
                {}, std::move(sum.part.names), std::move(sum.part.stacks), std::move(sum.values)};
            for (const auto& [series, span] : spans_of(entries))
              next.headings.emplace_back(file.index().heading(span)).samples = {
                  {.value = span.total}};
            return pass_on(std::move(next));
          });
    }));
    return {};
  };
  TRY(read_ahead<PartSum>(read_all, visit));
  return report;
}

}  // namespace wick::history
