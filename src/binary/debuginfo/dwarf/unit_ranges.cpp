// The part of Unit that says which addresses an entry covers.

#include <dwarf.h>

#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr int max_ranges_per_entry = 65536;

}  // namespace

uint64_t Unit::indexed_address(uint64_t index) const {
  const Unit& owner = skeleton_ != nullptr ? *skeleton_ : *this;
  return owner.indexed(Section::Addr, owner.attributes_.addresses_base, index,
                       encoding_.address_size);
}

uint64_t Unit::base_address() const {
  return address((skeleton_ != nullptr ? skeleton_->root_ : root_).low_pc).value_or(0);
}

std::optional<uint64_t> Unit::address(Value value) const {
  if (value.form == DW_FORM_addr) return value.number;
  const bool is_index = value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
                        (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
  return is_index ? std::optional(indexed_address(value.number)) : std::nullopt;
}

void Unit::for_each_range(const Entry& entry, const RangeVisitor& visit) const {
  const RangeVisitor if_kept = [&](uint64_t begin, uint64_t end) {
    if (!is_discarded(begin) && begin < end) visit(begin, end);
  };
  if (!entry.ranges) {
    const auto begin = address(entry.low_pc);
    if (!begin || !entry.high_pc) return;
    if_kept(*begin, address(entry.high_pc).value_or(*begin + entry.high_pc.number));
  } else if (encoding_.version < 5 && skeleton_ != nullptr) {
    skeleton_->read_range_pairs(skeleton_->attributes_.ranges_base.number + entry.ranges.number,
                                if_kept);
  } else if (encoding_.version < 5) {
    read_range_pairs(entry.ranges.number, if_kept);
  } else if (entry.ranges.form == DW_FORM_rnglistx) {
    const Value base = attributes_.ranges_base;
    const uint64_t offset =
        indexed(Section::Rnglists, base, entry.ranges.number, encoding_.offset_size);
    if (offset != UINT64_MAX) read_range_list(base.number + offset, if_kept);
  } else {
    read_range_list(entry.ranges.number, if_kept);
  }
}

// In both kinds of list, offsets from a discarded base would land on other code.
void Unit::read_range_pairs(uint64_t offset, const RangeVisitor& visit) const {
  uint64_t base = base_address();
  bool kept = true;
  Cursor& in = file_.section(Section::Ranges).seek(offset);
  for (int count = 0; count < max_ranges_per_entry; ++count) {
    const uint64_t begin = in.number(8);
    const uint64_t end = in.number(8);
    if (!in.ok() || (begin == 0 && end == 0)) return;
    if (begin == UINT64_MAX) {
      base = end;
      // LLVM also sets a base of 0, to go back to absolute addresses.
      kept = base == 0 || !is_discarded(base);
    } else if (kept) {
      visit(base + begin, base + end);
    }
  }
}

void Unit::read_range_list(uint64_t offset, const RangeVisitor& visit) const {
  uint64_t base = base_address();
  bool kept = true;
  Cursor& in = file_.section(Section::Rnglists).seek(offset);
  for (int count = 0; count < max_ranges_per_entry; ++count) {
    const uint8_t kind = in.byte();
    if (kind == DW_RLE_end_of_list || kind > DW_RLE_start_length) return;
    if (kind == DW_RLE_offset_pair) {
      const uint64_t begin = in.uleb();
      const uint64_t end = in.uleb();
      if (kept && in.ok()) visit(base + begin, base + end);
      continue;
    }
    const auto next_address = [&] {
      return kind < DW_RLE_offset_pair ? indexed_address(in.uleb()) : in.number(8);
    };
    const uint64_t begin = next_address();
    if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
      base = begin;
      kept = !is_discarded(base);
      continue;
    }
    const bool has_length = kind == DW_RLE_start_length || kind == DW_RLE_startx_length;
    const uint64_t end = has_length ? begin + in.uleb() : next_address();
    if (in.ok()) visit(begin, end);
  }
}

}  // namespace wick::debuginfo::dwarf
