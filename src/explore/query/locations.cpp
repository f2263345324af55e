#include "query/locations.hpp"

#include <algorithm>

#include "formats/spelling/origin.hpp"

namespace wick::query {

HotLines hot_lines(std::vector<TopRow> rows) {
  std::vector<size_t> order;
  for (size_t at = 0; at < rows.size(); ++at) {
    if (!rows[at].site.file.empty() || rows[at].site.line != 0) order.push_back(at);
  }
  std::ranges::sort(order, {}, [&](size_t at) { return std::pair(-rows[at].total, at); });
  HotLines lines;
  for (const size_t at : order) {
    std::vector<TopRow>& kept = lines[rows[at].site.name];
    if (kept.size() < max_hot_lines) kept.push_back(std::move(rows[at]));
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
