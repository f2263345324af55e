#include "query/functions/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "base/text.hpp"
#include "formats/spelling/identity.hpp"
#include "formats/spelling/origin.hpp"

namespace wick::query {
namespace {

namespace spelling = formats::spelling;

constexpr size_t max_tried_homes = 64;
constexpr size_t max_shown_folders = 16;

bool differ(const Function& one, const Function& other, bool is_one_version) {
  if ((one.kind == FrameKind::Process) != (other.kind == FrameKind::Process)) return true;
  if (one.home != other.home && !one.home.empty() && !other.home.empty()) return true;
  if (one.home.empty() || other.home.empty()) {
    if (one.binary != other.binary && !one.binary.empty() && !other.binary.empty()) return true;
  }
  if (one.start_line == other.start_line || one.start_line == 0 || other.start_line == 0)
    return false;
  return spelling::is_anonymous(one.text()) ||
         (is_one_version && one.is_hosted && one.origin == Origin::Own);
}

// The last `parts` parts of a path.
std::string_view tail_of(std::string_view path, size_t parts) {
  size_t start = path.size();
  while (parts-- > 0) {
    start = start == 0 ? std::string_view::npos : path.rfind('/', start - 1);
    if (start == std::string_view::npos) return path;
  }
  return path.substr(start + 1);
}

std::string_view path_of(const Function& function) {
  if (!function.home.empty()) return function.home;
  return function.file.empty() ? function.binary : base_name(function.file);
}

// Of functions that have one name.
std::vector<std::string> places_of(std::span<const Function* const> group) {
  std::map<std::string_view, size_t> paths;
  for (const Function* function : group) ++paths[path_of(*function)];
  std::map<std::string_view, std::string_view> tails;
  const size_t least_parts = spelling::is_in_package_file(group.front()->text()) ? 2 : 1;
  for (size_t parts = max_shown_folders; parts >= least_parts; --parts) {
    std::map<std::string_view, size_t> uses;
    for (const auto& [path, count] : paths) ++uses[tail_of(path, parts)];
    for (const auto& [path, count] : paths) {
      if (uses[tail_of(path, parts)] == 1) tails[path] = tail_of(path, parts);
    }
  }
  std::vector<std::string> places;
  for (const Function* function : group) {
    const std::string_view path = path_of(*function);
    const bool is_built_in = path.starts_with("node:");
    places.emplace_back(tails.contains(path) && !is_built_in ? tails[path] : path);
    if (paths[path] > 1) {
      places.back() += fmt::format("{}{}", path.empty() ? "line " : ":", function->start_line);
    }
  }
  return places;
}

}  // namespace

std::vector<FunctionId> find_same(std::span<const Function> functions, bool is_one_version) {
  std::vector<FunctionId> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  // Of one name, those that are best known come first.
  std::ranges::sort(order, {}, [&](FunctionId id) {
    const Function& function = functions[id];
    return std::make_tuple(std::cref(function.name), function.home.empty(),
                           std::cref(function.home), -static_cast<int>(function.origin),
                           -int64_t{function.start_line}, std::cref(function.binary),
                           std::cref(function.file));
  });
  std::vector<FunctionId> same(functions.size());
  std::vector<FunctionId> leaders;  // of the current name
  for (const FunctionId id : order) {
    if (!leaders.empty() && functions[leaders[0]].name != functions[id].name) leaders.clear();
    auto tried = leaders | std::views::reverse | std::views::take(max_tried_homes);
    const auto found = std::ranges::find_if(tried, [&](FunctionId leader) {
      return !differ(functions[leader], functions[id], is_one_version);
    });
    same[id] = found == tried.end() ? id : *found;
    if (same[id] == id) leaders.push_back(id);
  }
  return same;
}

std::vector<std::string> distinct_names(std::span<const Function* const> functions) {
  std::vector<std::string> names;
  tsl::robin_map<std::string_view, std::vector<size_t>> by_name;
  for (size_t at = 0; at < functions.size(); ++at) {
    names.push_back(functions[at]->name);
    if (functions[at]->kind != FrameKind::Process) by_name[functions[at]->name].push_back(at);
  }
  for (const auto& [name, positions] : by_name) {
    if (positions.size() == 1 && !spelling::is_in_package_file(functions[positions[0]]->text()))
      continue;
    std::vector<const Function*> group;
    for (const size_t at : positions) group.push_back(functions[at]);
    const std::vector<std::string> places = places_of(group);
    for (size_t at = 0; at < group.size(); ++at) {
      if (!places[at].empty())
        names[positions[at]] = spelling::name_at(group[at]->text(), places[at]);
    }
  }
  return names;
}

bool matches_name(const Pattern& pattern, const FrameText& frame) {
  if (!pattern) return false;
  if (pattern.matches(frame.name)) return true;
  // Otherwise a word would match every function in a folder of that name.
  const bool names_place =
      pattern.text().find("\\)") != std::string_view::npos ||
      (spelling::is_hosted(frame) && pattern.text().find_first_of("/:") != std::string_view::npos);
  if (!names_place) return false;
  const auto matches_at = [&](std::string_view place) {
    return !place.empty() && (pattern.matches(spelling::name_at(frame, place)) ||
                              pattern.matches(spelling::name_at(
                                  frame, fmt::format("{}:{}", place, frame.start_line))));
  };
  const std::string home = spelling::home_of(frame, Origin::Own);
  for (size_t parts = 1; parts <= max_shown_folders; ++parts) {
    if (matches_at(tail_of(home, parts))) return true;
    if (tail_of(home, parts) == home) break;
  }
  return matches_at(base_name(frame.file)) || matches_at(spelling::without_release(frame.binary));
}

}  // namespace wick::query
