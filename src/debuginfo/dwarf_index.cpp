#include "debuginfo/dwarf_index.hpp"

#include <utility>

namespace wick::debuginfo {

// .debug_aranges would be quicker, but clang omits it and a linked file may have it in part.
DwarfIndex::DwarfIndex(DwarfReader& reader) {
  reader.for_each_unit([this](Dwarf_Die& root) {
    const Dwarf_Off unit = dwarf_dieoffset(&root);
    for_each_range(root, [&](auto begin, auto end) { ranges_.push_back({begin, end, unit}); });
  });
  sort_ranges(ranges_);
}

std::vector<SourceFrame> DwarfIndex::frames_at(DwarfReader& reader, elf::Address address) {
  const CodeRange* range = find_range(ranges_, address);
  if (range == nullptr) return {SourceFrame{}};
  const auto [unit, added] = units_.try_emplace(range->owner, reader, range->owner);
  if (added) reader.drop_pages();
  return unit->second.frames_at(reader, address);
}

bool DwarfIndex::must_read_unit(elf::Address address) const {
  const CodeRange* range = find_range(ranges_, address);
  return range != nullptr && !units_.contains(range->owner);
}

size_t DwarfIndex::bytes() const {
  size_t total = ranges_.size() * sizeof(CodeRange);
  for (const auto& [offset, unit] : units_) total += unit.bytes();
  return total;
}

bool DwarfIndex::drop_units() {
  return !std::exchange(units_, {}).empty();
}

}  // namespace wick::debuginfo
