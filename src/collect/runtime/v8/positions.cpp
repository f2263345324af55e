#include "runtime/v8/positions.hpp"

#include <algorithm>
#include <limits>

namespace wick::runtime::v8 {
namespace {

// With its prefix, if it has one. 0 if it is no bytecode.
size_t bytecode_length(std::string_view bytecode, const Metadata& metadata) {
  // Wide and ExtraWide are 0 and 1, and the debugger's twins of them 2 and 3.
  const auto first = static_cast<uint8_t>(bytecode[0]);
  const size_t prefix = first < 4 ? 1 : 0;
  if (prefix >= bytecode.size()) return 0;
  const auto code = static_cast<uint8_t>(bytecode[prefix]);
  const size_t size = metadata.bytecode_sizes[prefix == 0 ? 0 : 1 + first % 2][code];
  return size == 0 ? 0 : prefix + size;
}

}  // namespace

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// source-position.h: a flag for positions outside any script, then each field plus 1.
SourcePosition SourcePosition::unpack(uint64_t bits) {
  const auto character = static_cast<int32_t>(bits >> 1 & 0x3fffffff) - 1;
  return {bits % 2 == 0 ? character : -1, static_cast<int32_t>(bits >> 31 & 0xffff) - 1};
}

void SourceLocations::add(int64_t offset, SourceLocation place) {
  if (offset > std::numeric_limits<int32_t>::max()) return;
  if (!rows_.empty() && (offset < rows_.back().offset || place == rows_.back().place)) return;
  rows_.push_back({static_cast<int32_t>(offset), place});
}

SourceLocation SourceLocations::at(int64_t offset) const {
  const auto next = std::ranges::upper_bound(rows_, offset, {}, &Row::offset);
  return next == rows_.begin() ? SourceLocation{} : std::prev(next)->place;
}

// source-position-table.cc: pairs of differences. The first has flags in its lowest bits, and the
// second its sign.
std::vector<PositionRow> decode_positions(std::string_view table, uint32_t flag_bits) {
  std::vector<PositionRow> rows;
  int64_t offset = entry_offset;
  uint64_t position = 0;
  while (!table.empty()) {
    const auto step = take_varint(table);
    const auto move = take_varint(table);
    if (!step || !move || *step > std::numeric_limits<uint32_t>::max()) return {};
    offset += static_cast<int64_t>(*step >> flag_bits);
    position += *move >> 1 ^ -(*move & 1);
    rows.push_back({offset, SourcePosition::unpack(position)});
  }
  return rows;
}

// bytecode-offset-iterator.h: the first length is the prologue's.
SourceLocations baseline_places(std::string_view lengths, std::string_view bytecode,
                                const SourceLocations& in_bytecode, const Metadata& metadata) {
  SourceLocations places;
  places.add(0, in_bytecode.at(entry_offset));
  uint32_t start = take_varint(lengths).value_or(0);
  size_t offset = 0;
  while (offset < bytecode.size()) {
    const auto machine_length = take_varint(lengths);
    const size_t length = bytecode_length(bytecode.substr(offset), metadata);
    if (!machine_length || length == 0) return {};
    places.add(start, in_bytecode.at(static_cast<int64_t>(offset)));
    start += *machine_length;
    offset += length;
  }
  return offset == bytecode.size() && lengths.empty() ? places : SourceLocations();
}

}  // namespace wick::runtime::v8
