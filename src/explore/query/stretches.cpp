#include "query/stretches.hpp"

#include <algorithm>

namespace wick::query {

std::vector<Stretch> union_of(std::vector<Stretch> stretches) {
  std::ranges::sort(stretches, {}, &Stretch::from);
  std::vector<Stretch> joined;
  for (const Stretch& each : stretches) {
    if (joined.empty() || joined.back().to < each.from) joined.push_back({each.from, each.to});
    joined.back().to = std::max(joined.back().to, each.to);
  }
  return joined;
}

std::vector<Stretch> intersection(std::span<const Stretch> a, std::span<const Stretch> b) {
  std::vector<Stretch> both;
  while (!a.empty() && !b.empty()) {
    const Stretch shared{std::max(a[0].from, b[0].from), std::min(a[0].to, b[0].to)};
    if (shared.from < shared.to) both.push_back(shared);
    auto& ended = a[0].to < b[0].to ? a : b;
    ended = ended.subspan(1);
  }
  return both;
}

Duration duration_of(std::span<const Stretch> stretches) {
  Duration sum{};
  for (const Stretch& each : stretches) sum += each.to - each.from;
  return sum;
}

double length_of(std::span<const Stretch> stretches) {
  double length = 0;
  for (const Stretch& each : stretches)
    length += static_cast<double>((each.to - each.from).count());
  return length;
}

void spread(std::span<const Stretch> stretches, const TimeRange& range, Duration step,
            std::map<int64_t, double>& by_step) {
  for (const Stretch& each : stretches) {
    const WallTime end = std::min(each.to, range.to);
    for (WallTime at = std::max(each.from, range.from); at < end;) {
      const int64_t index = (at - range.from) / step;
      const WallTime next = std::min(end, range.from + (index + 1) * step);
      by_step[index] += each.level * static_cast<double>((next - at).count());
      at = next;
    }
  }
}

}  // namespace wick::query
