#include "runtime/perf_map/code_index.hpp"

#include <algorithm>
#include <vector>

namespace wick::runtime::perf_map {

void CodeIndex::add(uint64_t start, const Entry& entry) {
  if (const Entry* straddling = find(entry.end)) entries_.emplace(entry.end, *straddling);
  const auto after = entries_.erase(entries_.lower_bound(start), entries_.lower_bound(entry.end));
  if (after != entries_.begin()) {
    uint64_t& end_before = std::prev(after)->second.end;
    end_before = std::min(end_before, start);
  }
  entries_.emplace_hint(after, start, entry);
}

CodeIndex::Entry* CodeIndex::find(uint64_t address) {
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return nullptr;
  Entry& entry = std::prev(after)->second;
  return address < entry.end ? &entry : nullptr;
}

void CodeIndex::drop_older_half() {
  std::vector<uint64_t> positions;
  positions.reserve(entries_.size());
  for (const auto& [start, entry] : entries_) positions.push_back(entry.position);
  if (positions.empty()) return;
  const auto middle = positions.begin() + std::ssize(positions) / 2;
  std::ranges::nth_element(positions, middle);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.position <= *middle; });
}

}  // namespace wick::runtime::perf_map
