// Where each DWARF section that names need can be read: in the file, or inflated in the scratch
// file. Limit: a file's inflated sections may take half of the scratch file, and 128 MiB.
#pragma once

#include <array>

#include "debuginfo/dwarf/cursor.hpp"
#include "debuginfo/scratch.hpp"
#include "elf/elf_file.hpp"

namespace wick::debuginfo::dwarf {

enum class Section {
  Info,
  Abbrev,
  Line,
  LineStr,
  Str,
  Addr,
  StrOffsets,
  Ranges,
  Rnglists,
  CuIndex
};
constexpr size_t section_count = 10;

class Sections {
 public:
  // If one is damaged or over the limit, all are empty.
  Sections(const elf::ElfFile& file, Scratch& scratch);

  // `fd` is the file as it is open now; no descriptor of it is kept.
  std::array<Cursor, section_count> cursors(int fd) const;

 private:
  std::array<Extent, section_count> extents_;  // with no descriptor where it is the file's
};

}  // namespace wick::debuginfo::dwarf
