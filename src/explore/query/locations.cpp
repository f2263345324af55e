#include "query/locations.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace wick::query {
namespace {

std::string first_group(std::string_view text, const RE2& pattern) {
  std::string group;
  RE2::PartialMatch({text.data(), text.size()}, pattern, &group);
  return group;
}

// Python and JavaScript name a frame's file, and the path to it tells whose it is.
std::string package_of_script(std::string_view path) {
  static const RE2 python(R"(.*(?:-packages|/python3\.\d+t?)/([^/]+/[^/]+/|[^/.]+))");
  static const RE2 node(R"(.*node_modules/((?:@[^/]+/)?[^/]+))");
  static const RE2 built_in("^(node:[^/]+)");
  if (std::string found = first_group(path, python); !found.empty()) {
    if (found.ends_with('/')) found.pop_back();
    std::ranges::replace(found, '/', '.');
    return found;
  }
  for (const RE2* pattern : {&node, &built_in}) {
    if (std::string found = first_group(path, *pattern); !found.empty()) return found;
  }
  return std::string(base_name(path));
}

}  // namespace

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

std::string package_of(std::string_view name, std::string_view file) {
  static const RE2 script(R"(.* \((.+)\)$)");
  static const RE2 library(R"(^(.+)\+0x[0-9a-f]+$)");
  static const RE2 name_space(R"(^[<&]*(?:mut |dyn )?(\w+)::)");
  static const RE2 go_path(R"(^((?:[\w.~-]+/)+[\w%-]+)\.)");
  static const RE2 java(R"(^([a-z]\w*(?:\.[a-z]\w*)*)\.[A-Z][\w$]*[./])");
  static const RE2 dotted(R"(^(\w+)[.$])");
  // What a C compiler appends to its copies of a function.
  static const RE2 clone(R"(\.(cold|part|isra|constprop|lto_priv|llvm)\b)");
  static const RE2 release(R"((?:^|/)([A-Za-z][\w+]*)[\w-]*-\d+\.[\d.]*/)");
  static const RE2 directory("([^/]*[^/.][^/]*)/[^/]+$");
  if (name.ends_with(" [k]")) return "kernel";
  if (name.starts_with('[')) return {};
  if (const std::string base = first_group(name, script); !base.empty()) {
    return package_of_script(file.empty() ? base : file);
  }
  for (const RE2* pattern : {&library, &name_space, &go_path, &java}) {
    if (std::string found = first_group(name, *pattern); !found.empty()) return found;
  }
  std::string prefix = first_group(name, dotted);
  if (!prefix.empty() && first_group(name, clone).empty()) return prefix;
  const std::string project = first_group(file, release);
  return project.empty() ? first_group(file, directory) : project;
}

std::vector<std::string> packages_of(const FlameTree& tree) {
  std::vector<uint32_t> places(tree.sites.size());
  for (const FlameNode& node : tree.nodes) {
    if (places[node.site] == 0) places[node.site] = node.place;
  }
  std::vector<std::string> packages(tree.sites.size());
  for (size_t site = 1; site < packages.size(); ++site) {
    packages[site] = package_of(tree.sites[site].name, tree.places[places[site]].file);
  }
  return packages;
}

}  // namespace wick::query
