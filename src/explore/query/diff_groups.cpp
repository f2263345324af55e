#include "query/diff_groups.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "query/scale.hpp"

namespace wick::query {
namespace {

constexpr size_t max_named_endpoints = 3;
constexpr double least_part_of_growth = 0.2;

std::map<std::string, std::array<int64_t, 2>> by_value(const std::array<Groups, 2>& sides) {
  std::map<std::string, std::array<int64_t, 2>> totals;
  for (const size_t side : {0, 1}) {
    for (const Group& row : sides.at(side).rows) totals[row.value].at(side) = row.total;
  }
  return totals;
}

Change change_of(const std::string& value, std::array<int64_t, 2> totals, const Scale& scale) {
  const Shift shift = scale.shift(totals[0], totals[1]);
  return {{.name = value, .kind = FrameKind::Marker}, shift, shift};
}

}  // namespace

Result<> add_groups(Diff& diff, const Sides& sides, const std::string& key) {
  const auto totals = by_value(TRY(sides.groups(key, std::nullopt)));
  if (totals.size() == 1 && totals.contains(""))
    return no_data("no_such_labels", fmt::format("no sample has the label {}", key));
  const Scale scale(diff, totals.size());
  diff.group_key = key;
  for (const auto& [value, both] : totals) diff.groups.push_back(change_of(value, both, scale));
  std::ranges::stable_sort(diff.groups, {},
                           [](const Change& change) { return -std::abs(change.self.points); });
  return {};
}

// An endpoint's own total also moves with its traffic, so this goes by where the function grew.
void add_endpoints(Diff& diff, const Sides& sides) {
  if (!sides.groups || diff.is_plain || diff.verdict.outcome != Outcome::Regressed ||
      diff.next.metadata.measured.type.is_level())
    return;
  const std::string key(endpoint_label);
  const auto wholes = sides.groups(key, FilterPatterns()).map(by_value);
  if (!wholes || wholes->size() == wholes->count("")) return;
  const Finding& culprit = diff.verdict.best.findings.front();
  std::string names = RE2::QuoteMeta(culprit.site.name);
  if (!culprit.was.empty()) names += "|" + RE2::QuoteMeta(culprit.was);
  const auto parts =
      sides.groups(key, FilterPatterns{.focus = fmt::format("^(?:{})$", names)}).map(by_value);
  const auto rest_before = static_cast<double>(diff.base.metadata.total - culprit.base);
  if (!parts || rest_before <= 0) return;
  const double factor = static_cast<double>(diff.next.metadata.total - culprit.next) / rest_before;
  const auto growth = [factor](int64_t base, int64_t next) {
    return static_cast<double>(next) - factor * static_cast<double>(base);
  };
  const double all = growth(culprit.base, culprit.next);
  const auto weight = static_cast<double>(diff.next.metadata.sample_weight);
  const Scale scale(diff, wholes->size());
  double named = 0;
  for (const auto& [endpoint, both] : *parts) {
    const double own = growth(both[0], both[1]);
    const double noise = 2 * std::sqrt(weight * (static_cast<double>(both[1]) +
                                                 factor * factor * static_cast<double>(both[0])));
    if (endpoint.empty() || endpoint == other_values || own < least_part_of_growth * all ||
        own <= noise || !wholes->contains(endpoint))
      continue;
    diff.endpoints.push_back(change_of(endpoint, wholes->at(endpoint), scale));
    named += own;
  }
  if (all <= 0 || named < all / 2 || diff.endpoints.size() > max_named_endpoints)
    diff.endpoints.clear();
  std::ranges::stable_sort(diff.endpoints, {},
                           [](const Change& change) { return -change.self.points; });
}

}  // namespace wick::query
