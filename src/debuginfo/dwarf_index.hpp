// What is kept of one file's DWARF between requests: which unit covers which addresses, and a
// table for each unit that was sampled. The owner bounds it through bytes() and drop_units().
#pragma once

#include <map>
#include <vector>

#include "debuginfo/unit_table.hpp"

namespace wick::debuginfo {

class DwarfIndex {
 public:
  explicit DwarfIndex(DwarfReader& reader);

  // As UnitTable::frames_at.
  std::vector<SourceFrame> frames_at(DwarfReader& reader, elf::Address address);

  bool must_read_unit(elf::Address address) const;
  size_t bytes() const;
  // Returns whether there were any.
  bool drop_units();

 private:
  std::vector<CodeRange> ranges_;
  std::map<Dwarf_Off, UnitTable> units_;
};

}  // namespace wick::debuginfo
