// Many small reads of an untrusted file through a few cached windows, for the length of one task.
// Every read spends from a budget of bytes, so a parser that reads only through this always ends.
// One thread. Holds 8 windows of 4 to 16 KiB, or of the size of a larger read.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/byte_reader.hpp"
#include "elf/elf_file.hpp"

namespace wick::elf {

class PagedReader {
 public:
  PagedReader(const ElfFile& file, uint64_t budget) : file_(&file), budget_(budget) {}

  // Fewer than `size` bytes at the end of the file, and none once the budget is spent.
  // They are good until the next read.
  std::span<const uint8_t> bytes(uint64_t offset, uint64_t size);

  template <typename T>
  std::optional<T> read(uint64_t offset) {
    ByteReader reader(bytes(offset, sizeof(T)));
    const auto value = reader.read<T>();
    return reader.ok() ? std::optional(value) : std::nullopt;
  }

  // Charges for work on bytes that were read earlier. False once the budget is spent.
  bool spend(uint64_t cost);
  bool exhausted() const { return budget_ == 0; }

 private:
  struct Window {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t capacity = 0;
    uint64_t last_use = 0;
    std::unique_ptr<uint8_t[]> data;
  };

  Window* load(uint64_t offset, uint64_t size);

  const ElfFile* file_;
  uint64_t budget_;
  uint64_t uses_ = 0;
  std::array<Window, 8> windows_;
};

// How many of the first `count` entries of a sorted table start at or before `address`.
// `start_of(index)` is empty for an entry that cannot be read, which counts as after.
template <typename StartOf>
uint64_t count_up_to(uint64_t count, Address address, StartOf start_of) {
  uint64_t low = 0;
  for (uint64_t high = count; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    const std::optional<Address> start = start_of(middle);
    if (start && *start <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace wick::elf
