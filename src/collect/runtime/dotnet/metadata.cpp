#include "runtime/dotnet/metadata.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace wick::runtime::dotnet {
namespace {

using namespace std::string_view_literals;

constexpr size_t max_text_bytes = 512;
constexpr size_t max_blob_bytes = 256 << 10;
constexpr size_t header_bytes = 192;

// Each table's columns, as far as the last table that is read. A digit is that many bytes; S, G and
// B are indexes into the heaps of texts, ids and blobs; a small letter is one of `references`.
constexpr auto table_columns = std::to_array<std::string_view>(
    {"2SGGG", "aSS", "4SSbcd",    "c",   "2SB", "d",         "422SBe", "e",    "22S",  "fb",
     "gSB",   "2hB", "ijB",       "kB",  "2lB", "24f",       "4c",     "B",    "fm",   "m",
     "2Sb",   "fn",  "n",         "2SB", "2do", "fpp",       "S",      "B",    "2qSr", "4c",
     "44",    "4",   "422224BSS", "4",   "444", "22224BSSB", "4s",     "444s", "4SB",  "44SSt",
     "44St",  "ff",  "",          "",    "",    "",          "",       "",     "BGBG", "uB"});

// The tables that each may point into. A slot that none has is 0x3f.
constexpr auto references = std::to_array<std::string_view>(
    {"\x00\x1a\x23\x01"sv,
     "\x02\x01\x1b"sv,
     "\x04"sv,
     "\x06"sv,
     "\x08"sv,
     "\x02"sv,
     "\x02\x01\x1a\x06\x1b"sv,
     "\x04\x08\x17"sv,
     "\x06\x04\x01\x02\x08\x09\x0a\x00\x0e\x17\x14\x11\x1a\x1b\x20\x23\x26\x27\x28\x2a\x2c\x2b"sv,
     "\x3f\x3f\x06\x0a\x3f"sv,
     "\x04\x08"sv,
     "\x02\x06\x20"sv,
     "\x14"sv,
     "\x17"sv,
     "\x14\x17"sv,
     "\x06\x0a"sv,
     "\x04\x06"sv,
     "\x1a"sv,
     "\x23"sv,
     "\x26\x23\x27"sv,
     "\x30"sv});

}  // namespace

uint32_t take_number(ByteReader& reader) {
  uint32_t value = reader.read<uint8_t>();
  const int more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
  if (more > 0) value &= more == 1 ? 0x3f : 0x1f;
  for (int i = 0; i < more; ++i) value = value << 8 | reader.read<uint8_t>();
  return value;
}

std::string Metadata::bytes(uint64_t at, size_t size) const {
  std::string found(size, '\0');
  return read_(at, {reinterpret_cast<uint8_t*>(found.data()), size}) ? found : "";
}

std::optional<Metadata> Metadata::open(Read read, uint64_t root) {
  Metadata metadata;
  metadata.read_ = std::move(read);
  const std::string header = metadata.bytes(root, header_bytes);
  if (!header.starts_with("BSJB")) return std::nullopt;
  ByteReader reader(header);
  reader.skip(12);
  reader.skip(reader.read<uint32_t>() + uint64_t{2});
  uint64_t tables = 0;
  for (int count = reader.read<uint16_t>(); count > 0 && reader.ok(); --count) {
    const uint64_t at = root + reader.read<std::array<uint32_t, 2>>()[0];
    const std::string_view name = reader.c_string();
    reader.skip(-reader.position() % 4);
    if (name == "#~") tables = at;
    if (name == "#Strings") metadata.texts_ = at;
    if (name == "#Blob") metadata.blobs_ = at;
    if (name == "#Pdb") metadata.pdb_ = at;
  }
  return tables != 0 && metadata.open_tables(tables) ? std::optional(std::move(metadata))
                                                     : std::nullopt;
}

bool Metadata::open_tables(uint64_t at) {
  const std::string header = bytes(at, 24);
  ByteReader fields(header);
  wide_heaps_ = fields.read<std::array<uint8_t, 8>>()[6];
  const auto present = fields.read<uint64_t>();
  const std::string counts = bytes(at + header.size(), size_t{4} * std::popcount(present));
  ByteReader reader(counts);
  for (size_t table = 0; table < table_count; ++table) {
    if ((present >> table & 1) != 0) rows_.at(table) = reader.read<uint32_t>();
  }
  at += header.size() + counts.size();
  for (size_t table = 0; table < table_columns.size(); ++table) {
    starts_.at(table) = at;
    at += rows_.at(table) * width_of(table_columns.at(table));
  }
  return fields.ok() && reader.ok();
}

size_t Metadata::width_of(char column) const {
  if (column <= '9') return column - '0';
  if (column < 'a') return (wide_heaps_ >> "SGB"sv.find(column) & 1) != 0 ? 4 : 2;
  const std::string_view tables = references.at(column - 'a');
  const uint32_t most_rows = 1U << (16 - std::bit_width(tables.size() - 1));
  return std::ranges::all_of(tables, [&](char each) { return rows_.at(each) < most_rows; }) ? 2 : 4;
}

size_t Metadata::width_of(std::string_view columns) const {
  size_t width = 0;
  for (const char column : columns) width += width_of(column);
  return width;
}

uint32_t Metadata::cell(Table table, uint32_t row, size_t column) const {
  if (row == 0 || row > rows(table)) return 0;
  const std::string_view columns = table_columns.at(static_cast<size_t>(table));
  const uint64_t at = starts_.at(static_cast<size_t>(table)) + (row - 1) * width_of(columns) +
                      width_of(columns.substr(0, column));
  uint32_t value = 0;
  return read_(at, {reinterpret_cast<uint8_t*>(&value), width_of(columns[column])}) ? value : 0;
}

uint32_t Metadata::last_row_up_to(Table table, size_t column, uint32_t value) const {
  const auto indexes = std::views::iota(0U, rows(table));
  const auto is_up_to = [&](uint32_t index) { return cell(table, index + 1, column) <= value; };
  return static_cast<uint32_t>(std::ranges::partition_point(indexes, is_up_to) - indexes.begin());
}

std::string Metadata::text(uint32_t index) const {
  constexpr size_t step = 64;
  std::string found;
  while (found.find('\0') == std::string::npos && found.size() < max_text_bytes) {
    const uint64_t at = texts_ + index + found.size();
    const std::string more = bytes(at, step - at % step);
    if (more.empty()) return {};
    found += more;
  }
  return found.substr(0, found.find('\0'));
}

std::string Metadata::blob(uint32_t index) const {
  // The last may be too short for a number of four bytes.
  std::string header = bytes(blobs_ + index, 4);
  if (header.empty()) header = bytes(blobs_ + index, 1);
  ByteReader reader(header);
  const uint32_t size = take_number(reader);
  return size <= max_blob_bytes ? bytes(blobs_ + index + reader.position(), size) : "";
}

}  // namespace wick::runtime::dotnet
