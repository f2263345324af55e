#include "query/tracks.hpp"

#include <algorithm>
#include <cmath>

#include "profile/levels.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr Duration usual_window = 15s;
constexpr Duration longest_interval = 10min;
constexpr int64_t coarse_cells = 480;
constexpr int64_t max_fine_windows = 100'000;

// The windows of one series that start within one step of the resolution.
struct Cell {
  WallTime start;
  double level = 0;
  int64_t weight = 0;
  Duration window{};  // the length of one
};

Selector reading(Selector selector, Reading what) {
  selector.reading = what;
  return selector;
}

// Fine enough to tell an instance that replaces another from one that runs beside it. Where that
// takes too many points, there are so many instances that some always run.
Result<Duration> choose_resolution(const ProfileSource& source, const Selector& selector,
                                   std::optional<Duration> step) {
  const Duration length = selector.range.length();
  if (length <= 20min) return weight_unit;
  const int64_t weight = TRY(source.sums(reading(selector, Reading::Weights), 24h, {})).total();
  if (weight / snapshot_weight(usual_window) <= max_fine_windows) return 1s;
  return std::min<Duration>(std::chrono::ceil<std::chrono::seconds>(length / coarse_cells),
                            step.value_or(24h));
}

// A source gives starts only to its resolution, so windows that follow each other are joined up.
std::vector<Stretch> lay_out(const std::vector<Cell>& cells, Duration resolution) {
  std::vector<Stretch> stretches;
  for (size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = cells[at];
    const Duration held = std::min(cell.weight, 48h / weight_unit) * weight_unit;
    const Duration slack = std::min(resolution, std::max<Duration>(cell.window, 1s)) + weight_unit;
    WallTime from = cell.start;
    if (!stretches.empty() && stretches.back().to + slack >= from) {
      from = stretches.back().to = std::clamp(stretches.back().to, from, from + resolution);
    } else if (at + 1 < cells.size() && cells[at + 1].start == from + resolution) {
      from = std::max(from, cells[at + 1].start - held);
    }
    stretches.push_back({from, from + held, cell.level});
  }
  return stretches;
}

// Agents close their windows at different moments. A series whose previous window began before the
// range, or whose next is after it or still open, was there all the same.
void level_edges(std::map<Labels, Track>& series, const std::map<Labels, std::vector<Cell>>& cells,
                 const TimeRange& range, Duration resolution) {
  TimeRange all{WallTime::max(), WallTime::min()};
  for (const auto& [labels, track] : series) {
    all = {std::min(all.from, track.stretches.front().from),
           std::max(all.to, track.stretches.back().to)};
  }
  const Duration slack = std::min<Duration>(resolution, 1s) + weight_unit;
  for (auto& [labels, track] : series) {
    WallTime& first = track.stretches.front().from;
    WallTime& last = track.stretches.back().to;
    const std::vector<Cell>& own = cells.at(labels);
    if (first - own.front().window < range.from) first = all.from;
    const bool still_open = all.to <= range.to && last + own.back().window > all.to + slack;
    if (last + slack >= range.to || still_open) last = all.to;
  }
}

class TrackReader {
 public:
  TrackReader(const ProfileSource& source, Tracks& tracks)
      : source_(source), tracks_(tracks), keys_(tracks.keys.begin(), tracks.keys.end()) {}

  // Adds one range's snapshots.
  Result<void> read(const Selector& selector, std::optional<Duration> step) {
    const Duration resolution = TRY(choose_resolution(source_, selector, step));
    const Sums levels = TRY(source_.sums(selector, resolution, keys_));
    if (levels.groups().empty()) return {};
    tracks_.measured = levels.measured;
    for (const std::string& warning : levels.warnings) warn(warning);
    const Sums areas = TRY(source_.sums(reading(selector, Reading::Weighted), resolution, keys_));
    if (!areas.groups().empty()) {
      const Sums weights =
          TRY(source_.sums(reading(selector, Reading::Weights), resolution, keys_));
      add(known_cells(levels, weights, areas, selector.range.from, resolution), selector.range,
          resolution);
    }
    if (!std::ranges::all_of(levels.groups(), [&](const auto& each) {
          return areas.groups().contains(each.first);
        })) {
      add(guessed_cells(TRY(source_.sums(selector, 1s, keys_)), areas, selector.range.from),
          selector.range, 1s);
    }
    return {};
  }

 private:
  void add(const std::map<Labels, std::vector<Cell>>& cells, const TimeRange& range,
           Duration resolution) {
    std::map<Labels, Track> found;
    for (const auto& [labels, own] : cells) found[labels].stretches = lay_out(own, resolution);
    level_edges(found, cells, range, resolution);
    for (const auto& [labels, track] : found) {
      auto& stretches = tracks_.series[labels].stretches;
      stretches.insert(stretches.end(), track.stretches.begin(), track.stretches.end());
    }
  }

  void warn(const std::string& warning) {
    if (std::ranges::count(tracks_.warnings, warning) == 0) tracks_.warnings.push_back(warning);
  }

  std::map<Labels, std::vector<Cell>> known_cells(const Sums& levels, const Sums& weights,
                                                  const Sums& areas, WallTime origin,
                                                  Duration resolution) {
    std::map<Labels, std::vector<Cell>> cells;
    for (const auto& [labels, points] : levels.groups()) {
      if (!areas.groups().contains(labels)) continue;
      Track& track = tracks_.series[labels];
      for (const auto& [step, sum] : points) {
        const auto area = static_cast<double>(areas.at(labels, step));
        const int64_t weight = weights.at(labels, step);
        track.mass += area;
        if (weight > 0) {
          const double window = std::min(area / static_cast<double>(sum),
                                         static_cast<double>(snapshot_weight(longest_interval)));
          cells[labels].push_back(
              {origin + step * resolution, 0, weight, std::llround(window) * weight_unit});
        }
        // With no weight, these are later pieces of the snapshot before.
        const auto own = cells.find(labels);
        if (own == cells.end()) continue;
        own->second.back().level += area / static_cast<double>(own->second.back().weight);
        track.area += area;
        track.weight += static_cast<double>(weight);
      }
    }
    return cells;
  }

  // Another producer does not say how long a snapshot stands for, but sends them evenly.
  std::map<Labels, std::vector<Cell>> guessed_cells(const Sums& levels, const Sums& areas,
                                                    WallTime origin) {
    warn("another profiler sent snapshots, so its replicas that share their labels read as one");
    std::map<Labels, std::vector<Cell>> cells;
    for (const auto& [labels, points] : levels.groups()) {
      if (areas.groups().contains(labels)) continue;
      const Duration gap = usual_gap(points) * 1s;
      const Duration window = gap > 0s && gap <= longest_interval ? gap : usual_window;
      Track& track = tracks_.series[labels];
      track.reading = Reading::Values;
      for (const auto& [second, sum] : points) {
        const auto level = static_cast<double>(sum);
        cells[labels].push_back({origin + second * 1s, level, snapshot_weight(window), window});
        track.mass += level;
        track.area += level;
        track.weight += 1;
      }
    }
    return cells;
  }

  const ProfileSource& source_;
  Tracks& tracks_;
  const std::vector<std::string> keys_;
};

}  // namespace

Result<Tracks> read_tracks(const ProfileSource& source, const Selector& selector,
                           std::optional<Duration> step) {
  Tracks tracks;
  tracks.keys = TRY(source.label_keys(selector));
  TrackReader reader(source, tracks);
  Selector one = selector;
  one.parts.clear();
  for (const TimeRange& part :
       selector.parts.empty() ? std::vector{selector.range} : selector.parts) {
    one.range = part;
    TRY(reader.read(one, step));
  }
  std::erase_if(tracks.series, [](const auto& each) { return each.second.area == 0; });
  if (tracks.series.empty()) return source.explain_absence(selector);
  return tracks;
}

}  // namespace wick::query
