#include "debuginfo/dwarf/abbreviations.hpp"

#include <dwarf.h>

namespace wick::debuginfo::dwarf {
namespace {

constexpr size_t max_shapes = 65536;
constexpr size_t max_fields_per_shape = 256;

}  // namespace

size_t Abbreviations::bytes() const {
  return sizeof *this + shapes_.capacity() * sizeof(Shape) + fields_.capacity() * sizeof(Field) +
         out_of_order_.size() * 48;
}

const Shape* Abbreviations::search(uint64_t code, Cursor& section) {
  if (const auto found = out_of_order_.find(code); found != out_of_order_.end()) {
    return &shapes_[found->second];
  }
  while (read_shape(section)) {
    if (shapes_.back().code == code) return &shapes_.back();
  }
  next_ = section.size();
  return nullptr;
}

bool Abbreviations::read_shape(Cursor& section) {
  Cursor& in = section.seek(next_);
  Shape shape{.code = in.uleb(), .size = 0, .first_field = static_cast<uint32_t>(fields_.size())};
  if (shape.code == 0 || shapes_.size() == max_shapes) return false;
  shape.tag = static_cast<uint32_t>(in.uleb());
  shape.has_children = in.byte() != 0;
  while (true) {
    Field field{static_cast<uint32_t>(in.uleb()), static_cast<uint32_t>(in.uleb())};
    if (!in.ok() || fields_.size() - shape.first_field > max_fields_per_shape) return false;
    if (field.attribute == 0 && field.form == 0) break;
    if (field.form == DW_FORM_implicit_const) field.constant = in.sleb();
    field.size = fixed_size(field.form, encoding_);
    shape.size = field.size && shape.size ? std::optional(*shape.size + *field.size) : std::nullopt;
    shape.has_code |= field.attribute == DW_AT_low_pc || field.attribute == DW_AT_ranges;
    shape.has_sibling |= field.attribute == DW_AT_sibling;
    fields_.push_back(field);
  }
  shape.end_field = static_cast<uint32_t>(fields_.size());
  shapes_.push_back(shape);
  if (shape.code != shapes_.size()) out_of_order_.emplace(shape.code, shapes_.size() - 1);
  next_ = in.position();
  return true;
}

}  // namespace wick::debuginfo::dwarf
