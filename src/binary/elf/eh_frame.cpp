#include "elf/eh_frame.hpp"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <utility>

namespace wick::elf {
namespace {

constexpr uint64_t cfi_lookup_budget = 8 << 20;
constexpr uint64_t max_indexed_bytes = 16 << 20;
constexpr size_t max_indexed_functions = 1 << 18;

}  // namespace

bool EhFrame::open_search_table() {
  const Segment* header = file_->segment(PT_GNU_EH_FRAME);
  if (section_ != CfiSection::EhFrame || header == nullptr) return false;
  const auto bytes = file_->read(header->offset, std::min<uint64_t>(header->file_size, 20), 20);
  if (!bytes) return false;
  ByteReader reader(*bytes);
  const auto [version, pointer_encoding, count_encoding, table_encoding] =
      reader.read<std::array<uint8_t, 4>>();
  const Address address = read_encoded_pointer(reader, pointer_encoding, header->address);
  const auto offset = file_->offset_of(address);
  if (!reader.ok() || version != 1 || !offset) return false;
  address_ = address;
  offset_ = static_cast<uint64_t>(*offset);

  const uint64_t count = read_encoded_pointer(reader, count_encoding, header->address);
  if (!reader.ok() || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return false;
  start_base_ = header->address;
  record_base_ = header->address - address_;
  table_offset_ = header->offset + reader.position();
  count_ = std::min(count, (header->file_size - reader.position()) / sizeof(Entry));
  return count_ > 0;
}

void EhFrame::build_index() {
  const Section* section =
      file_->section(section_ == CfiSection::EhFrame ? ".eh_frame" : ".debug_frame");
  uint64_t size = max_indexed_bytes;
  if (section != nullptr) {
    if (section->type == SHT_NOBITS || (section->flags & SHF_COMPRESSED) != 0) return;
    offset_ = section->offset;
    address_ = section->address;
    size = std::min(size, section->size);
  } else if (offset_ == 0) {
    return;
  }
  const auto code = std::ranges::find_if(file_->segments(), [](const Segment& segment) {
    return segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
  });
  if (code == file_->segments().end()) return;
  start_base_ = code->address;
  record_base_ = 0;

  PagedReader reader(*file_, 6 * max_indexed_bytes);
  CfiRecords records(reader, section_, offset_, address_);
  for (uint64_t position = 0; position < size && index_.size() < max_indexed_functions;) {
    // A function that the linker discarded keeps its record, at address 0 or -1.
    const auto fde = records.fde_at(position);
    if (fde && fde->start != 0 && fde->start - start_base_ <= INT32_MAX) {
      index_.push_back(
          {static_cast<int32_t>(fde->start - start_base_), static_cast<int32_t>(position)});
    }
    const auto next = records.next(position);
    // Without a section header, only the empty record marks the end.
    if (!next || (section == nullptr && *next == position + 4)) break;
    position = *next;
  }
  std::ranges::sort(index_, {}, &Entry::start);
  index_.shrink_to_fit();
  count_ = index_.size();
}

std::optional<EhFrame::Entry> EhFrame::entry(PagedReader& reader, uint64_t index) const {
  if (!index_.empty()) return index_[index];
  return reader.read<Entry>(table_offset_ + index * sizeof(Entry));
}

void EhFrame::for_each(Address begin, Address end, const std::function<void(const Fde&)>& visit) {
  if (!std::exchange(opened_, true) && !open_search_table()) build_index();
  PagedReader reader(*file_, cfi_lookup_budget);
  CfiRecords records(reader, section_, offset_, address_);
  const uint64_t before = count_up_to(count_, begin, [&](uint64_t index) {
    const auto found = entry(reader, index);
    return found ? std::optional(start_base_ + found->start) : std::nullopt;
  });
  // An empty record may share its address with the real one, so look a little further back.
  for (uint64_t index = before - std::min<uint64_t>(before, 2); index < count_; ++index) {
    const auto found = entry(reader, index);
    if (!found || reader.exhausted()) break;
    const Address start = start_base_ + found->start;
    const auto fde = records.fde_at(record_base_ + found->record);
    if (!fde || fde->start != start) continue;
    if (start >= end) break;
    if (fde->end > begin) visit(*fde);
  }
}

std::optional<std::pair<Address, Address>> EhFrame::function_around(Address address) {
  std::optional<std::pair<Address, Address>> found;
  for_each(address, address + 1, [&](const Fde& fde) { found = {fde.start, fde.end}; });
  return found;
}

std::optional<Address> EhFrame::function_start(Address address) {
  const auto function = function_around(address);
  return function ? std::optional(function->first) : std::nullopt;
}

}  // namespace wick::elf
