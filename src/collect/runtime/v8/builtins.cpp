#include "runtime/v8/builtins.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "runtime/v8/code.h"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t least_bytes = 1 << 20;
constexpr uint64_t most_table_bytes = 7 << 20;
constexpr int most_gaps = 8;
constexpr int most_pages_per_gap = 64;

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
  elf::Address page = (from + WICK_V8_PAGE_BYTES - 1) / WICK_V8_PAGE_BYTES * WICK_V8_PAGE_BYTES;
  for (int i = 0; i < most_pages_per_gap && page + least_bytes < to;
       ++i, page += WICK_V8_PAGE_BYTES) {
    const auto offset = file.offset_of(page);
    if (!offset) break;
    const auto start = static_cast<uint64_t>(*offset);
    const auto bytes = file.read(start, sizeof(uint64_t), sizeof(uint64_t));
    if (!bytes) break;
    if ((value_at<uint64_t>(*bytes, 0) & WICK_V8_FIRST_BUILTIN_MASK) == WICK_V8_FIRST_BUILTIN) {
      return FileRange{start, start + (to - page)};
    }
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
