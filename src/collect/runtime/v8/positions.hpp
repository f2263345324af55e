// V8's tables from offsets in bytecode or machine code to places in the source. The input is
// untrusted, and the output is no longer than it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/v8/metadata.hpp"

namespace wick::runtime::v8 {

constexpr int32_t not_inlined = -1;

// A function's entry comes before its first bytecode.
constexpr int64_t entry_offset = -1;

// Seven bits a byte, lowest first.
std::optional<uint64_t> take_varint(std::string_view& bytes);

// V8's SourcePosition.
struct SourcePosition {
  int32_t character = -1;  // in the script; negative if unknown
  int32_t inlining = not_inlined;

  static SourcePosition unpack(uint64_t bits);
};

struct SourceLocation {
  uint32_t line = 0;  // both from 1, or 0 if unknown
  uint32_t column = 0;
  int32_t inlining = not_inlined;

  bool operator==(const SourceLocation&) const = default;
};

// Each row holds until the next one.
class SourceLocations {
 public:
  // Ignores an offset lower than the last.
  void add(int64_t offset, SourceLocation place);
  SourceLocation at(int64_t offset) const;
  size_t bytes() const { return rows_.capacity() * sizeof(Row); }

 private:
  struct Row {
    int32_t offset;
    SourceLocation place;
  };

  std::vector<Row> rows_;
};

struct PositionRow {
  int64_t offset;
  SourcePosition position;
};

// Nothing if the table is damaged.
std::vector<PositionRow> decode_positions(std::string_view table, uint32_t flag_bits);

// Baseline code has only the length of each bytecode's machine code. Empty unless the two agree.
SourceLocations baseline_places(std::string_view lengths, std::string_view bytecode,
                                const SourceLocations& in_bytecode, const Metadata& metadata);

}  // namespace wick::runtime::v8
