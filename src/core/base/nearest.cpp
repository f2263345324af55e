#include "base/nearest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace wick {
namespace {

std::string comparable(std::string_view text) {
  std::string lower(text.substr(0, 128));
  for (char& byte : lower) byte = static_cast<char>(std::tolower(static_cast<uint8_t>(byte)));
  return lower;
}

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> before(to.size() + 1);
  std::vector<size_t> previous(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replace = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string nearest(std::string_view name, std::span<const std::string> candidates) {
  const std::string typed = comparable(name);
  std::string best;
  std::pair<size_t, size_t> best_score = {SIZE_MAX, SIZE_MAX};
  for (const std::string& candidate : candidates) {
    const std::string known = comparable(candidate);
    const size_t edits = edit_distance(typed, known);
    const bool inside = typed.size() >= 3 && known.find(typed) != std::string::npos;
    const size_t size_gap =
        std::max(typed.size(), known.size()) - std::min(typed.size(), known.size());
    const std::pair score = {inside ? std::min<size_t>(edits, 1) : edits, size_gap};
    if (score < best_score) {
      best_score = score;
      best = candidate;
    }
  }
  return best;
}

}  // namespace wick
