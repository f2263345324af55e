// One file's DWARF for the length of one request. Limit: a million units.
#pragma once

#include <map>

#include "debuginfo/dwarf/index.hpp"
#include "debuginfo/dwarf/unit.hpp"

namespace wick::debuginfo::dwarf {

class File {
 public:
  // Borrows everything. `alt` is the dwz file, or null.
  File(int fd, Index& index, Scratch& scratch, File* alt)
      : cursors_(index.sections.cursors(fd)), index_(index), scratch_(scratch), alt_(alt) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  Cursor& section(Section section) { return cursors_[static_cast<size_t>(section)]; }
  Scratch& scratch() const { return scratch_; }
  File* alt() const { return alt_; }
  UnitIndex& index_of(const Unit& unit) const { return index_.units[unit.offset()]; }

  std::shared_ptr<Abbreviations> abbreviations(uint64_t offset, const Encoding& encoding);

  bool describes(uint64_t address);
  // Null if no unit has code there.
  Unit* unit_for(uint64_t address);
  Entry entry_at(uint64_t offset);

  // Keeps at most 8 units open. Every Unit and Entry that was handed out is void after it.
  void close_spare_units();

 private:
  void list_units();
  Unit& unit_at(uint64_t offset) { return open_.try_emplace(offset, *this, offset).first->second; }

  std::array<Cursor, section_count> cursors_;
  Index& index_;
  Scratch& scratch_;
  File* alt_;
  std::map<uint64_t, Unit> open_;
};

}  // namespace wick::debuginfo::dwarf
