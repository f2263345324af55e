// The lines and inlined calls of one compilation unit, in a fraction of libdw's memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "debuginfo/dwarf_reader.hpp"
#include "debuginfo/source_frame.hpp"

namespace wick::debuginfo {

struct CodeRange {
  elf::Address begin = 0;
  elf::Address end = 0;
  uint64_t owner = 0;

  bool contains(elf::Address address) const { return address >= begin && address < end; }
};

// Orders ranges for find_range. Of two that start together, the one with the lower owner stays.
void sort_ranges(std::vector<CodeRange>& ranges);
const CodeRange* find_range(std::span<const CodeRange> sorted, elf::Address address);

class UnitTable {
 public:
  UnitTable(DwarfReader& reader, Dwarf_Off root);

  // Outermost first, and never empty. The first frame's name may be missing.
  std::vector<SourceFrame> frames_at(DwarfReader& reader, elf::Address address);

  size_t bytes() const;

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Position {
    uint32_t file = none;  // in texts_
    uint32_t line = 0;
    bool operator==(const Position&) const = default;
  };
  struct Row {
    elf::Address address;
    Position position;
  };
  // A function, or a call inlined into its parent.
  struct Scope {
    Dwarf_Off die = 0;
    uint32_t parent = none;
    uint32_t name = none;  // in texts_, once asked for
    Position call;
    // A function's inlined calls are calls_[first_call, end_call), parents first.
    uint32_t first_call = 0;
    uint32_t end_call = 0;
  };
  class Builder;

  uint32_t add_text(std::string_view text);
  const char* text(uint32_t index) const { return index == none ? "" : &texts_[index]; }
  const char* name_of(DwarfReader& reader, Scope& scope);
  uint32_t innermost_scope(elf::Address address) const;

  std::vector<Row> rows_;
  std::vector<Scope> scopes_;
  std::vector<CodeRange> functions_;
  std::vector<CodeRange> calls_;
  std::string texts_;
  // libdw mixes in the rows of discarded functions, which count from 0 up to here.
  elf::Address discarded_end_ = 0;
};

}  // namespace wick::debuginfo
