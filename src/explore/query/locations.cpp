#include "query/locations.hpp"

#include <algorithm>

#include "formats/spelling/origin.hpp"

namespace wick::query {

HotLines hot_lines(const std::vector<TopRow>& rows) {
  std::vector<size_t> order;
  for (size_t at = 0; at < rows.size(); ++at) {
    if (!rows[at].site.file.empty() || rows[at].site.line != 0) order.push_back(at);
  }
  // Lines that only call would otherwise crowd out those that spend the time.
  std::ranges::sort(order, {}, [&](size_t at) {
    return std::make_tuple(-rows[at].self, std::cref(rows[at].site));
  });
  std::map<std::string_view, size_t> counts;
  std::vector<bool> is_kept(rows.size());
  for (const size_t at : order) {
    size_t& count = counts[rows[at].site.name];
    is_kept[at] = rows[at].self > 0 && count < max_hot_lines / 2;
    count += is_kept[at] ? 1 : 0;
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return rows[at].total; });
  HotLines lines;
  for (const size_t at : order) {
    size_t& count = counts[rows[at].site.name];
    if (!is_kept[at] && count == max_hot_lines) continue;
    count += is_kept[at] ? 0 : 1;
    lines[rows[at].site.name].push_back(rows[at]);
  }
  return lines;
}

std::vector<std::string> packages_of(const FlameTree& tree) {
  std::vector<uint32_t> places(tree.sites.size());
  for (const FlameNode& node : tree.nodes) {
    if (places[node.site] == 0) places[node.site] = node.place;
  }
  std::vector<std::string> packages(tree.sites.size());
  for (size_t site = 1; site < packages.size(); ++site) {
    FrameText frame = tree.sites[site].text();
    frame.file = tree.places[places[site]].file;
    packages[site] = formats::spelling::package_of(frame);
  }
  return packages;
}

}  // namespace wick::query
