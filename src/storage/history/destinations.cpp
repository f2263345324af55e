#include "history/destinations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace wick::history {
namespace {

constexpr std::string_view accepted_word = "accepted";
constexpr size_t max_idle_destinations = 16;

}  // namespace

Destinations Destinations::parse(std::string_view text) {
  Destinations found;
  for (const std::string_view line : split(text, '\n')) {
    const size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    const std::string_view word = line.substr(0, space);
    const std::string name(line.substr(space + 1));
    if (word == accepted_word) found.accepting.push_back(name);
    if (const auto first = parse_integer<uint64_t>(word)) found.runs[*first] = name;
  }
  return found;
}

std::string Destinations::text() const {
  std::string lines;
  for (const std::string& name : accepting) lines += fmt::format("{} {}\n", accepted_word, name);
  for (const auto& [first, name] : runs) lines += fmt::format("{} {}\n", first, name);
  return lines;
}

std::string Destinations::of(uint64_t sequence) const {
  const auto later = runs.upper_bound(sequence);
  return later == runs.begin() ? "" : std::prev(later)->second;
}

bool Destinations::has_accepted(std::string_view name) const {
  return std::ranges::find(accepting, name) != accepting.end();
}

bool Destinations::note_accepted(const std::string& name) {
  if (has_accepted(name)) return false;
  const auto is_idle = [this](const std::string& old) {
    return std::ranges::none_of(runs, [&](const auto& run) { return run.second == old; });
  };
  if (static_cast<size_t>(std::ranges::count_if(accepting, is_idle)) >= max_idle_destinations) {
    accepting.erase(std::ranges::find_if(accepting, is_idle));
  }
  accepting.push_back(name);
  return true;
}

}  // namespace wick::history
