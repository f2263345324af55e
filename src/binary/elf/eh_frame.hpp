// Finds the call frame information of an address or a range. libdw would load the whole section
// and cannot list a range. One thread. A call reads at most 8 MiB and keeps none of it.
// A section with no search table is indexed on first use, at 8 bytes per function: at most
// 262,144 functions from its first 16 MiB.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "elf/eh_frame_records.hpp"
#include "elf/elf_file.hpp"

namespace wick::elf {

class EhFrame {
 public:
  // Borrows `file`, and reads nothing yet. A compressed .debug_frame counts as absent.
  explicit EhFrame(const ElfFile& file, CfiSection section = CfiSection::EhFrame)
      : file_(&file), section_(section) {}

  // The start and the end of the function that holds `address`.
  std::optional<std::pair<Address, Address>> function_around(Address address);
  std::optional<Address> function_start(Address address);

  // Visits the readable functions that overlap [begin, end), in order.
  void for_each(Address begin, Address end, const std::function<void(const Fde&)>& visit);

 private:
  // As in .eh_frame_hdr: the function counts from start_base_ and its record from record_base_.
  struct Entry {
    int32_t start;
    int32_t record;
  };

  bool open_search_table();
  void build_index();
  std::optional<Entry> entry(PagedReader& reader, uint64_t index) const;

  const ElfFile* file_;
  CfiSection section_;
  bool opened_ = false;
  uint64_t offset_ = 0;
  Address address_ = 0;
  Address start_base_ = 0;
  uint64_t record_base_ = 0;
  uint64_t table_offset_ = 0;
  uint64_t count_ = 0;
  std::vector<Entry> index_;
};

}  // namespace wick::elf
