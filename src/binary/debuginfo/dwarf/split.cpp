#include "debuginfo/dwarf/split.hpp"

#include <dwarf.h>

namespace wick::debuginfo::dwarf {
namespace {

constexpr int max_index_probes = 256;
constexpr uint64_t max_index_columns = 16;

// A package's index is a hash table from a unit's id to its row in a table of offsets.
std::optional<Contribution> look_up(Cursor& index, uint64_t id) {
  constexpr uint64_t header_bytes = 16;
  const uint64_t version = index.seek(0).number(4);
  const uint64_t columns = std::min(index.number(4), max_index_columns);
  const uint64_t slots = index.seek(12).number(4);
  const uint64_t rows = header_bytes + 8 * slots;
  const uint64_t offsets = rows + 4 * slots;
  for (uint64_t probe = 0; probe < max_index_probes; ++probe) {
    const uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
    const uint64_t row = index.seek(rows + 4 * slot).number(4);
    if (row == 0) break;
    if (index.seek(header_bytes + 8 * slot).number(8) != id) continue;
    Contribution part;
    for (uint64_t column = 0; column < columns; ++column) {
      const uint64_t section = index.seek(offsets + 4 * column).number(4);
      const uint64_t offset = index.seek(offsets + 4 * (row * columns + column)).number(4);
      if (section == DW_SECT_INFO) part.info = offset;
      if (section == DW_SECT_ABBREV) part.abbreviations = offset;
      if (section == DW_SECT_STR_OFFSETS) part.strings = offset;
      if (section == DW_SECT_RNGLISTS && version == 5) part.ranges = offset;
    }
    return part;
  }
  return std::nullopt;
}

}  // namespace

std::string split_path(const Unit& skeleton) {
  std::string name = skeleton.text(skeleton.attributes().split_name);
  if (name.empty() || name.starts_with('/')) return name;
  return skeleton.text(skeleton.attributes().directory) + "/" + name;
}

std::unique_ptr<Unit> open_split(File& split, const Unit& skeleton) {
  const uint64_t id = skeleton.attributes().split_id.number;
  Cursor& index = split.section(Section::CuIndex);
  const auto part = index.size() == 0 ? Contribution() : look_up(index, id);
  auto unit = part ? std::make_unique<Unit>(split, *part, skeleton) : nullptr;
  return unit && unit->attributes().split_id.number == id ? std::move(unit) : nullptr;
}

}  // namespace wick::debuginfo::dwarf
