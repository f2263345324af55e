#include "query/groups.hpp"

#include <algorithm>

#include "base/nearest.hpp"
#include "pyroscope/labels.hpp"
#include "query/levels.hpp"
#include "query/load_time.hpp"

namespace wick::query {
namespace {

constexpr size_t max_fetched_groups = 50;

Result<std::map<Labels, int64_t>> totals_by(const ProfileSource& source, const Selector& selector,
                                            const std::string& key, Metadata& metadata) {
  if (reads_levels(source, selector)) {
    const Tracks tracks = TRY(read_tracks(source, selector, std::nullopt));
    metadata = describe_levels(source, selector, tracks);
    return level_parts(tracks, {key});
  }
  std::map<Labels, int64_t> totals;
  Selector one = selector;
  one.parts.clear();
  for (const TimeRange& part :
       selector.parts.empty() ? std::vector{selector.range} : selector.parts) {
    one.range = part;
    const Sums sums = TRY(source.sums(one, std::chrono::days(1), {key}));
    for (const auto& [group, total] : sums.totals()) totals[group] += total;
    metadata = describe_sums(source, selector, sums);
  }
  return totals;
}

// Its stacks come without their labels, so each value is a query of its own.
Result<> filter_each(const ProfileSource& source, Selector selector, const StackFilter& filter,
                     Groups& groups) {
  if (groups.rows.size() > max_fetched_groups) {
    return fail(ErrorKind::Invalid,
                "with a filter of stacks, --group-by takes at most {} values from this source, and "
                "\"{}\" has {}",
                max_fetched_groups, groups.key, groups.rows.size());
  }
  selector.view = {{.max_nodes = 1}, filter};
  for (Group& row : groups.rows) {
    selector.labels[groups.key] = row.value;
    auto selected =
        reads_levels(source, selector) ? select_level(source, selector) : source.select(selector);
    if (!selected && selected.error().kind != ErrorKind::NoData) return Failure(selected.error());
    if (selected && !selected->digest) filter.apply(selected->profile);
    row.total = selected ? selected->profile.total() : 0;
  }
  return {};
}

}  // namespace

Result<> check_grouping(const ProfileSource& source, const Selector& selector,
                        const std::string& key) {
  if (std::ranges::count(pyroscope::standard_labels, key) > 0 || is_own_sample_label(key))
    return {};
  const std::set<std::string> keys = TRY(source.label_keys(selector));
  if (keys.contains(key)) return {};
  if (keys.empty()) return fail(ErrorKind::Invalid, "--group-by: these samples have no labels");
  return fail(ErrorKind::Invalid,
              "--group-by: no sample has the label \"{}\"; the nearest is \"{}\", of: {}", key,
              nearest(key, std::vector(keys.begin(), keys.end())), fmt::join(keys, ", "));
}

Result<Groups> make_groups(const ProfileSource& source, const Selector& selector,
                           const Request& request, const std::string& key, bool is_bare) {
  const StackFilter filter = TRY(StackFilter::compile(request.filter));
  Selector narrowed = selector;
  std::optional<Peak> peak = TRY(narrow_to_peak(source, narrowed, request));
  const bool filters_sums = source.has_samples_at_hand() && !reads_levels(source, selector);
  if (filters_sums) narrowed.view = {{}, filter};
  Groups groups{.key = key};
  for (const auto& [group, total] : TRY(totals_by(source, narrowed, key, groups.metadata)))
    groups.rows.push_back({label_value(group, key), total});
  if (!filters_sums && !filter.keeps_all()) TRY(filter_each(source, narrowed, filter, groups));
  std::erase_if(groups.rows, [](const Group& row) { return row.total <= 0; });
  std::ranges::sort(groups.rows, {}, [](const Group& row) {
    return std::pair(-row.total, std::string_view(row.value));
  });
  Metadata& metadata = groups.metadata;
  metadata.total = 0;
  for (const Group& row : groups.rows) metadata.total += row.total;
  metadata.unfiltered_total = metadata.total;
  if (is_bare) return groups;

  // That says why there is nothing, and has a file's own times.
  if (groups.rows.empty() || source.is_file())
    metadata = TRY(fetch(source, selector, request)).metadata;
  if (groups.rows.size() == 1 && groups.rows.front().value.empty()) {
    TRY(check_grouping(source, selector, key));
    metadata.warnings.push_back(
        fmt::format("no sample has the label {}{}", key,
                    source.has_samples_at_hand() || key != thread_label
                        ? ""
                        : ": an agent pushes it only with --push-label thread"));
  }
  metadata.peak = std::move(peak);
  if (!source.is_file() && !reads_levels(source, selector) && !metadata.peak)
    metadata.ran = duration_of(TRY(load_time(source, narrowed)));
  return groups;
}

}  // namespace wick::query
