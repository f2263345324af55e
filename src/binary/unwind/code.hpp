// Address ranges, and the machine code that was read from one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "elf/elf_file.hpp"

namespace wick::unwind {

struct Range {
  elf::Address begin = 0;
  elf::Address end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(elf::Address address) const { return address >= begin && address < end; }
  Range within(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

// Borrows its bytes.
struct Code {
  elf::Address address = 0;
  std::span<const uint8_t> bytes;

  Range range() const { return {address, address + bytes.size()}; }

  Code within(Range wanted) const {
    const Range part = range().within(wanted);
    if (part.empty()) return {};
    return {part.begin, bytes.subspan(part.begin - address, part.size())};
  }

  // Empty unless `start` is inside.
  std::span<const uint8_t> from(elf::Address start) const {
    return range().contains(start) ? bytes.subspan(start - address) : std::span<const uint8_t>();
  }
};

struct UndescribedCode {
  Code code;
  std::span<const elf::Address> functions;  // known starts, sorted; they need not lie in `code`
  elf::Address program_entry = 0;
};

}  // namespace wick::unwind
