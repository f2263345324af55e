// A unit's table of entry shapes, read only as far as the codes that are asked for.
// Limits: 65,536 shapes of 256 attributes.
#pragma once

#include <unordered_map>
#include <vector>

#include "debuginfo/dwarf/forms.hpp"

namespace wick::debuginfo::dwarf {

struct Field {
  uint32_t attribute = 0;
  uint32_t form = 0;
  int64_t constant = 0;  // of DW_FORM_implicit_const
  std::optional<unsigned> size;
};

struct Shape {
  uint64_t code = 0;
  uint32_t tag = 0;
  bool has_children = false;
  bool has_code = false;
  bool has_sibling = false;
  std::optional<uint32_t> size;  // of all its values, if that is the same for every entry
  uint32_t first_field = 0;
  uint32_t end_field = 0;
};

class Abbreviations {
 public:
  Abbreviations(uint64_t offset, const Encoding& encoding) : next_(offset), encoding_(encoding) {}

  // Null if there is none. Good until the next call.
  const Shape* find(uint64_t code, Cursor& section) {
    const bool in_order = code - 1 < shapes_.size() && shapes_[code - 1].code == code;
    return in_order ? &shapes_[code - 1] : search(code, section);
  }

  const Field& field(uint32_t index) const { return fields_[index]; }
  size_t bytes() const;

 private:
  const Shape* search(uint64_t code, Cursor& section);
  bool read_shape(Cursor& section);

  uint64_t next_;
  Encoding encoding_;
  std::vector<Shape> shapes_;
  std::vector<Field> fields_;
  std::unordered_map<uint64_t, size_t> out_of_order_;
};

}  // namespace wick::debuginfo::dwarf
