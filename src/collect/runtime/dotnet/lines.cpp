#include "runtime/dotnet/lines.hpp"

#include <algorithm>
#include <filesystem>

namespace wick::runtime::dotnet {
namespace {

constexpr uint64_t max_record_bytes = 64 << 10;
constexpr size_t max_points = 4096;
constexpr size_t max_file_name_bytes = 1024;
// The three before the first offset stand for no place, a prologue and an epilogue.
constexpr uint32_t il_offset_bias = 3;

// From the low bit of each byte up.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  bool at_end() const { return position_ >= 8 * bytes_.size(); }
  uint64_t next_byte() const { return (position_ + 7) / 8; }
  void align() { position_ = 8 * next_byte(); }

  uint32_t bits(uint32_t count) {
    uint32_t value = 0;
    for (uint32_t i = 0; i < std::min(count, 32U) && !at_end(); ++i, ++position_) {
      value |= (static_cast<uint8_t>(bytes_[position_ / 8]) >> position_ % 8 & 1U) << i;
    }
    return value;
  }

  // Three bits at a time from the highest, each with a fourth that says if more follow.
  uint32_t number() {
    uint32_t value = 0;
    for (uint32_t nibble = 8; nibble >= 8;) value = value << 3 | ((nibble = bits(4)) & 7);
    return value;
  }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

// A first byte says which other records come before it.
std::string read_bounds(const Memory& memory, uint64_t at, uint32_t release) {
  const uint8_t extras = memory.read<uint8_t>(at++).value_or(0);
  if ((extras & 1) != 0) {
    const uint64_t wider = release >= 10 ? 8 : 0;
    at += 32 + wider + uint64_t{4} * memory.read<uint32_t>(at + 8 + wider).value_or(0);
  }
  if ((extras & 2) != 0) at += uint64_t{4} + memory.read<uint32_t>(at).value_or(0);
  const std::string header = memory.read_bytes(at, 16, 16).value_or("");
  BitReader reader(header);
  const uint32_t size = reader.number();
  reader.number();
  return memory.read_bytes(at + reader.next_byte(), size, max_record_bytes).value_or("");
}

int32_t take_signed(ByteReader& reader) {
  const size_t before = reader.position();
  const uint32_t rotated = take_number(reader);
  const size_t size = reader.position() - before;
  const uint32_t sign = size == 1 ? 1U << 6 : size == 2 ? 1U << 13 : 1U << 28;
  return static_cast<int32_t>((rotated >> 1) - (rotated & 1) * sign);
}

// A separator, and then the blobs that it joins.
std::string document_name(const Metadata& pdb, uint32_t row) {
  const std::string parts = pdb.blob(pdb.cell(Table::Document, row, 0));
  ByteReader reader(parts);
  const bool has_separator = reader.read<char>() != 0;
  std::string name;
  for (bool is_first = true; !reader.at_end() && name.size() < max_file_name_bytes;
       is_first = false) {
    // That may be a backslash, if it was compiled on Windows.
    name += (has_separator && !is_first ? "/" : "") + pdb.blob(take_number(reader));
  }
  return name;
}

MethodLines parse_lines(sandbox::Files files, const std::string& id, uint32_t row) {
  const auto read = [fd = files[0]](uint64_t at, std::span<uint8_t> into) {
    return read_at(fd, at, into) == into.size();
  };
  const auto pdb = Metadata::open(read, 0);
  if (!pdb || pdb->pdb_id() != id) return {};
  const std::string record = pdb->blob(pdb->cell(Table::MethodLines, row, 1));
  ByteReader reader(record);
  take_number(reader);
  uint32_t first_document = pdb->cell(Table::MethodLines, row, 0);
  if (first_document == 0) first_document = take_number(reader);
  MethodLines lines{document_name(*pdb, first_document)};
  uint32_t document = first_document;
  MethodLines::Point point{};
  for (size_t count = 0; !reader.at_end() && lines.points.size() < max_points; ++count) {
    const uint32_t advance = take_number(reader);
    if (advance == 0 && count > 0) {
      document = take_number(reader);
      continue;
    }
    point.offset += advance;
    const uint32_t height = take_number(reader);
    // One with no size is hidden.
    if (take_number(reader) == 0 && height == 0) continue;
    point.line += point.line == 0 ? take_number(reader) : take_signed(reader);
    take_number(reader);
    if (document == first_document) lines.points.push_back(point);
  }
  return lines;
}

}  // namespace

uint32_t il_offset_at(const Memory& memory, uint64_t debug_info, uint32_t release,
                      uint64_t offset) {
  const std::string bounds = debug_info != 0 ? read_bounds(memory, debug_info, release) : "";
  BitReader reader(bounds);
  const uint32_t count = reader.number();
  // From .NET 10 its fields have fixed widths.
  const bool is_packed = release >= 10;
  const uint32_t native_bits = is_packed ? reader.number() + 1 : 0;
  const uint32_t il_bits = is_packed ? reader.number() + 1 : 0;
  if (is_packed) reader.align();
  uint32_t found = 0;
  uint64_t native = 0;
  for (uint32_t i = 0; i < count && !reader.at_end(); ++i) {
    if (is_packed) reader.bits(2);
    native += is_packed ? reader.bits(native_bits) : reader.number();
    const uint32_t biased = is_packed ? reader.bits(il_bits) : reader.number();
    if (!is_packed) reader.number();
    if (native > offset) break;
    if (biased >= il_offset_bias) found = biased - il_offset_bias;
  }
  return found;
}

uint32_t MethodLines::line_at(uint32_t il_offset) const {
  const Point* found = points.empty() ? nullptr : points.data();
  for (const Point& each : points) {
    if (each.offset <= il_offset) found = &each;
  }
  return found != nullptr ? found->line : 0;
}

Fd locate_pdb(const Process& process, uint64_t image, const PdbName& name) {
  if (name.file.empty() || process.reader == nullptr) return {};
  const auto areas = process::read_areas(process.pid).value_or(std::vector<process::Area>());
  const auto area = std::ranges::upper_bound(areas, image, {}, &process::Area::end);
  const auto root = sandbox::handle_through_proc(process.pid, "root");
  if (area == areas.end() || !area->has_file || !root) return {};
  const auto link = [&](std::string_view below) {
    std::error_code error;
    return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", process.pid, below), error);
  };
  const auto assembly = link(process::map_files_link(area->start, area->end));
  const auto path = assembly.lexically_relative(link("root")).replace_filename(name.file);
  return process.reader->locate(root->get(), "/" + path.native()).value_or(Fd());
}

MethodLines read_lines(sandbox::Reader& reader, int pdb, const std::string& id, uint32_t row) {
  auto lines = reader.run(sandbox::in_parser<parse_lines>({pdb}, id, row));
  return lines && lines->points.size() <= max_points ? std::move(*lines) : MethodLines();
}

}  // namespace wick::runtime::dotnet
