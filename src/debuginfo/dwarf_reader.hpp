// One file's DWARF for the length of one request. It is opened on first use, which a request that
// can be answered from earlier tables never makes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "debuginfo/die_names.hpp"
#include "debuginfo/dwarf_image.hpp"

namespace wick::debuginfo {

class DwarfReader {
 public:
  // Borrows both. `alt` is the dwz file, or null.
  DwarfReader(const elf::ElfFile& file, const elf::ElfFile* alt) : file_(&file), alt_file_(alt) {}

  void for_each_unit(const std::function<void(Dwarf_Die&)>& visit);
  std::optional<Dwarf_Die> die_at(Dwarf_Off offset);
  std::string name_at(Dwarf_Off offset);

  bool costly_to_reopen() const { return image_ && image_->inflated(); }

  // Keeps the resident set small while a large file is read.
  void drop_pages() const;

 private:
  Dwarf* dwarf();
  std::optional<Dwarf_Die> next_unit();

  const elf::ElfFile* file_;
  const elf::ElfFile* alt_file_;
  bool opened_ = false;
  std::unique_ptr<DwarfImage> alt_image_;
  std::unique_ptr<DwarfImage> image_;
  DieNames names_;
  Dwarf_CU* last_unit_ = nullptr;
  Dwarf_Off last_unit_offset_ = 0;
  Dwarf_Off dropped_at_ = 0;
  bool units_ended_ = false;
};

// Calls `visit(begin, end)` for each address range of an entry that the linker kept.
template <typename Visit>
void for_each_range(Dwarf_Die& die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    // Discarded code is given the address 0, 1 or -1.
    if (begin > 1 && begin < end) visit(begin, end);
  }
}

}  // namespace wick::debuginfo
