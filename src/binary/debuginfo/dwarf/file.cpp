#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr size_t max_units = 1 << 20;
constexpr size_t max_open_units = 8;
constexpr size_t max_kept_tables = 32;
constexpr size_t max_kept_table_bytes = 256 << 10;

}  // namespace

// .debug_aranges would be quicker, but clang omits it and a linked file may have it in part.
void File::list_units() {
  if (index_.unit_starts) return;
  std::vector<UnitStart> starts;
  std::vector<CodeRange> ranges;
  const uint64_t size = section(Section::Info).size();
  for (uint64_t offset = 0; offset < size && starts.size() < max_units;) {
    const Unit unit(*this, offset);
    starts.push_back({offset});
    unit.for_each_range(unit.root(),
                        [&](auto begin, auto end) { ranges.push_back({begin, end, offset}); });
    offset = unit.end();
  }
  index_.unit_starts.emplace(scratch_, starts);
  index_.unit_ranges = make_range_table(scratch_, std::move(ranges));
}

std::shared_ptr<Abbreviations> File::abbreviations(uint64_t offset, const Encoding& encoding) {
  const std::tuple key(offset, encoding.version, encoding.offset_size);
  auto& kept = index_.abbreviations;
  if (const auto known = kept.find(key); known != kept.end()) return known->second;
  if (kept.size() > max_kept_tables || index_.abbreviation_bytes() > max_kept_table_bytes) {
    kept.clear();
  }
  return kept[key] = std::make_shared<Abbreviations>(offset, encoding);
}

bool File::describes(uint64_t address) {
  list_units();
  return find_range(index_.unit_ranges, address).has_value();
}

Unit* File::unit_for(uint64_t address) {
  list_units();
  const auto range = find_range(index_.unit_ranges, address);
  return range ? &unit_at(range->offset) : nullptr;
}

Entry File::entry_at(uint64_t offset) {
  if (auto after = open_.upper_bound(offset); after != open_.begin()) {
    if (Unit& unit = (--after)->second; offset < unit.end()) return unit.entry_at(offset);
  }
  list_units();
  SortedTable<UnitStart>::Reader starts(*index_.unit_starts);
  const size_t count = starts.count_up_to(offset);
  return count == 0 ? Entry() : unit_at(starts.at(count - 1).key).entry_at(offset);
}

void File::close_spare_units() {
  if (open_.size() > max_open_units) open_.clear();
  if (alt_ != nullptr) alt_->close_spare_units();
}

}  // namespace wick::debuginfo::dwarf
