// Reads a section of any size through four cached pages, which grow from 4 to 32 KiB during a scan.
// A read past the end gives zero and makes ok() false until the next seek, so a parser checks once
// per record.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

namespace wick::debuginfo::dwarf {

struct Extent {
  int fd = -1;
  uint64_t offset = 0;
  uint64_t size = 0;
};

class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(Extent extent) : extent_(extent) {}

  bool ok() const { return ok_; }
  uint64_t size() const { return extent_.size; }
  uint64_t position() const { return position_; }

  Cursor& seek(uint64_t position) {
    ok_ = true;
    position_ = position;
    return *this;
  }

  void skip(uint64_t count) {
    if (count > extent_.size || position_ > extent_.size - count) return invalidate();
    position_ += count;
  }

  void invalidate() {
    ok_ = false;
    position_ = extent_.size;
  }

  uint8_t byte() {
    if (position_ - start_ >= length_ && !turn_page()) return 0;
    return bytes_[position_++ - start_];
  }

  // A little-endian number of at most 8 bytes.
  uint64_t number(unsigned size) {
    uint64_t value = 0;
    if (const uint64_t at = position_ - start_; at < length_ && length_ - at >= 8 && size <= 8) {
      std::memcpy(&value, bytes_ + at, sizeof value);
      position_ += size;
      return size == 8 ? value : value & ((uint64_t{1} << size * 8) - 1);
    }
    for (unsigned at = 0; at < size; ++at) value |= uint64_t{byte()} << (at * 8 % 64);
    return value;
  }

  uint64_t uleb() {
    const uint8_t first = byte();
    return first < 0x80 ? first : rest_of_leb(first, false);
  }
  int64_t sleb() { return static_cast<int64_t>(rest_of_leb(byte(), true)); }

  // The text up to a NUL, or its first `limit` bytes.
  std::string string(size_t limit);
  void skip_string() {
    while (byte() != 0) continue;
  }

  // Reads the length that starts a unit or a line table, and returns where that ends.
  uint64_t end_of_record(unsigned& offset_size);

 private:
  static constexpr uint64_t least_page = 4096;
  static constexpr uint64_t largest_page = 32768;

  struct Page {
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t capacity = 0;
    std::unique_ptr<uint8_t[]> bytes;
  };

  bool turn_page();
  uint64_t rest_of_leb(uint8_t part, bool is_signed);

  Extent extent_;
  uint64_t position_ = 0;
  bool ok_ = true;
  // A copy of pages_.front(), for the fast path.
  uint64_t start_ = 0;
  uint64_t length_ = 0;
  const uint8_t* bytes_ = nullptr;
  std::array<Page, 4> pages_;  // the most recently used first
};

}  // namespace wick::debuginfo::dwarf
