#include "runtime/v8/builtins.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "elf/eh_frame.hpp"
#include "runtime/v8/code.h"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t least_bytes = 1 << 20;
constexpr uint64_t most_table_bytes = 7 << 20;
constexpr int most_gaps = 8;
constexpr uint64_t most_bytes_before = 256 << 10;

// .eh_frame_hdr as every linker writes it: 32-bit offsets from the section's start.
constexpr uint32_t usual_encodings = 0x3b031b01;
constexpr uint64_t header_bytes = 12;
constexpr uint64_t row_bytes = 8;

template <typename T>
T value_at(const std::vector<uint8_t>& bytes, size_t offset) {
  T value{};
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// Between the starts of two neighbouring functions.
std::optional<FileRange> in_gap(const elf::ElfFile& file, elf::Address from, elf::Address to) {
  const auto function = elf::EhFrame(file).function_around(from);
  if (function) from = function->second;
  from += (0 - from) % WICK_V8_CODE_ALIGNMENT;
  const auto offset = from + least_bytes < to ? file.offset_of(from) : std::nullopt;
  if (!offset) return std::nullopt;
  const auto start = static_cast<uint64_t>(*offset);
  const auto bytes = file.read(start, most_bytes_before, most_bytes_before);
  for (size_t at = 0; bytes && at < bytes->size(); at += WICK_V8_CODE_ALIGNMENT) {
    if ((value_at<uint64_t>(*bytes, at) & WICK_V8_FIRST_BUILTIN_MASK) == WICK_V8_FIRST_BUILTIN)
      return FileRange{start + at, start + (to - from)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<FileRange> find_builtins(const elf::ElfFile& file) {
  const elf::Segment* header = file.segment(PT_GNU_EH_FRAME);
  if (header == nullptr || header->file_size < header_bytes) return std::nullopt;
  const auto table = file.read(header->offset, header->file_size, most_table_bytes);
  if (!table || value_at<uint32_t>(*table, 0) != usual_encodings) return std::nullopt;

  const auto start_at = [&](size_t at) { return header->address + value_at<int32_t>(*table, at); };
  int gaps = 0;
  for (size_t at = header_bytes; at + 2 * row_bytes <= table->size(); at += row_bytes) {
    const elf::Address from = start_at(at);
    const elf::Address to = start_at(at + row_bytes);
    if (to - from < least_bytes || to - from > most_builtin_bytes) continue;
    if (const auto found = in_gap(file, from, to)) return found;
    if (++gaps == most_gaps) break;
  }
  return std::nullopt;
}

}  // namespace wick::runtime::v8
