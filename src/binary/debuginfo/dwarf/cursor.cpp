#include "debuginfo/dwarf/cursor.hpp"

#include <algorithm>
#include <cstring>

#include "base/files.hpp"

namespace wick::debuginfo::dwarf {

bool Cursor::turn_page() {
  const auto holds = [this](const Page& page) { return position_ - page.start < page.length; };
  if (position_ < extent_.size) {
    const auto found = std::find_if(pages_.begin(), pages_.end() - 1, holds);
    std::rotate(pages_.begin(), found, found + 1);
    Page& page = pages_.front();
    if (!holds(page)) {
      const bool is_scan = length_ != 0 && position_ - (start_ + length_) < least_page;
      const uint64_t size =
          is_scan ? std::clamp(2 * length_, least_page, largest_page) : least_page;
      if (page.capacity < size) page.bytes = std::make_unique_for_overwrite<uint8_t[]>(size);
      page.capacity = std::max(page.capacity, size);
      page.start = position_ - std::min(position_, (extent_.offset + position_) % least_page);
      page.length = read_at(extent_.fd, extent_.offset + page.start,
                            {page.bytes.get(), std::min(size, extent_.size - page.start)});
    }
    start_ = page.start;
    length_ = page.length;
    bytes_ = page.bytes.get();
    if (holds(page)) return true;
  }
  invalidate();
  return false;
}

uint64_t Cursor::rest_of_leb(uint8_t part, bool is_signed) {
  uint64_t value = 0;
  // 128-bit constants take 19 bytes. Their high part is of no use here.
  for (unsigned shift = 0; shift < 19 * 7; shift += 7, part = byte()) {
    if (shift < 64) value |= uint64_t{part & 0x7fU} << shift;
    if (part >= 0x80) continue;
    if (is_signed && (part & 0x40) != 0 && shift < 57) value |= ~uint64_t{0} << (shift + 7);
    return value;
  }
  invalidate();
  return 0;
}

std::string Cursor::string(size_t limit) {
  std::string text;
  while (text.size() < limit && (position_ - start_ < length_ || turn_page())) {
    const auto* first = reinterpret_cast<const char*>(bytes_ + (position_ - start_));
    const size_t room = std::min(length_ - (position_ - start_), limit - text.size());
    const size_t length = strnlen(first, room);
    text.append(first, length);
    position_ += length;
    if (length == room) continue;
    ++position_;
    break;
  }
  return text;
}

uint64_t Cursor::end_of_record(unsigned& offset_size) {
  uint64_t length = number(4);
  offset_size = length == UINT32_MAX ? 8 : 4;
  if (offset_size == 8) length = number(8);
  if (!ok_ || length > extent_.size - position_) invalidate();
  return ok_ ? position_ + length : position_;
}

}  // namespace wick::debuginfo::dwarf
