// The encodings of attribute values in DWARF 2 to 5.
#pragma once

#include <optional>

#include "debuginfo/dwarf/cursor.hpp"

namespace wick::debuginfo::dwarf {

struct Encoding {
  unsigned version = 0;
  unsigned address_size = 8;
  unsigned offset_size = 4;
};

// A value as it is stored. Its unit says what it means.
struct Value {
  uint64_t form = 0;    // 0 if the attribute is absent
  uint64_t number = 0;  // for a string that is stored in place, its position

  explicit operator bool() const { return form != 0; }
};

std::optional<unsigned> fixed_size(uint64_t form, const Encoding& encoding);

// An unknown form invalidates the cursor, since its size cannot be known.
Value read_value(Cursor& cursor, uint64_t form, const Encoding& encoding);

}  // namespace wick::debuginfo::dwarf
