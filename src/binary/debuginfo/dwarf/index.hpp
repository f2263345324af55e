// What is kept of one file's DWARF between requests. Each table is made when it is first needed,
// and lives in the scratch file.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>

#include "debuginfo/dwarf/abbreviations.hpp"
#include "debuginfo/dwarf/sections.hpp"
#include "debuginfo/sorted_table.hpp"

namespace wick::debuginfo::dwarf {

// The addresses [key, end) belong to the unit or function at `offset`.
struct CodeRange {
  uint64_t key;
  uint64_t end;
  uint64_t offset;
};

// The state of a line program at the address `key`. It has a few dozen rows before `end`.
struct LineCheckpoint {
  uint64_t key;
  uint64_t end;
  uint64_t offset;
  uint32_t file;
  uint32_t line;
  uint64_t column;  // this wide, since the scratch file takes no padding
};

// DWARF has no link from an entry (`key`) to its parent.
struct Nesting {
  uint64_t key;
  uint64_t parent;
};

struct UnitStart {
  uint64_t key;
};

struct UnitIndex {
  std::optional<SortedTable<CodeRange>> outer_functions;  // those that a quick scan finds
  std::optional<SortedTable<CodeRange>> functions;
  std::optional<SortedTable<LineCheckpoint>> lines;
  std::optional<SortedTable<Nesting>> nesting;
};

struct Index {
  Sections sections;
  std::optional<SortedTable<UnitStart>> unit_starts;
  SortedTable<CodeRange> unit_ranges;
  std::unordered_map<uint64_t, UnitIndex> units;
  // The last few, in memory, by offset and encoding. After dwz, thousands of units share one.
  std::map<std::tuple<uint64_t, unsigned, unsigned>, std::shared_ptr<Abbreviations>> abbreviations;

  size_t abbreviation_bytes() const {
    size_t bytes = 0;
    for (const auto& [key, table] : abbreviations) bytes += table->bytes();
    return bytes;
  }
};

}  // namespace wick::debuginfo::dwarf
