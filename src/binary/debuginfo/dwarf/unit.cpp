#include "debuginfo/dwarf/unit.hpp"

#include <dwarf.h>

#include "debuginfo/demangle.hpp"
#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {
namespace {

Value* place_of(uint32_t attribute, Entry& entry) {
  switch (attribute) {
    case DW_AT_name:
      return &entry.name;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
      return &entry.linkage_name;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
    case DW_AT_call_origin:
      return &entry.origin;
    case DW_AT_sibling:
      return &entry.sibling;
    case DW_AT_low_pc:
      return &entry.low_pc;
    case DW_AT_high_pc:
      return &entry.high_pc;
    case DW_AT_ranges:
      return &entry.ranges;
    case DW_AT_call_file:
      return &entry.call_file;
    case DW_AT_call_line:
      return &entry.call_line;
    case DW_AT_call_column:
      return &entry.call_column;
    case DW_AT_decl_line:
      return &entry.decl_line;
    case DW_AT_call_return_pc:
      return &entry.return_pc;
    default:
      return nullptr;
  }
}

Value* place_of(uint32_t attribute, RootAttributes& root) {
  switch (attribute) {
    case DW_AT_language:
      return &root.language;
    case DW_AT_comp_dir:
      return &root.directory;
    case DW_AT_stmt_list:
      return &root.lines;
    case DW_AT_str_offsets_base:
      return &root.strings_base;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
      return &root.addresses_base;
    case DW_AT_rnglists_base:
    case DW_AT_GNU_ranges_base:
      return &root.ranges_base;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
      return &root.split_name;
    case DW_AT_GNU_dwo_id:
      return &root.split_id;
    default:
      return nullptr;
  }
}

bool is_within_unit(uint64_t form) {
  return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

}  // namespace

Unit::Unit(File& file, uint64_t offset)
    : file_(file), info_(file.section(Section::Info)), offset_(offset) {
  read_header(0);
}

// It states no bases. From DWARF 5, its share of those sections starts with a header.
Unit::Unit(File& file, const Contribution& part, const Unit& skeleton)
    : file_(file), skeleton_(&skeleton), info_(file.section(Section::Info)), offset_(part.info) {
  read_header(part.abbreviations);
  const uint64_t header = encoding_.version < 5 ? 0 : 2 * encoding_.offset_size;
  attributes_.strings_base = {DW_FORM_sec_offset, part.strings + header};
  attributes_.ranges_base = {DW_FORM_sec_offset, part.ranges + header + 4};
}

void Unit::read_header(uint64_t abbreviations_base) {
  end_ = info_.seek(offset_).end_of_record(encoding_.offset_size);
  encoding_.version = static_cast<unsigned>(info_.number(2));
  uint64_t shapes = 0;
  if (encoding_.version >= 5) {
    const uint8_t kind = info_.byte();
    encoding_.address_size = info_.byte();
    shapes = info_.number(encoding_.offset_size);
    if (kind == DW_UT_skeleton || kind == DW_UT_split_compile)
      attributes_.split_id = {DW_FORM_data8, info_.number(8)};
    if (kind == DW_UT_type || kind == DW_UT_split_type) info_.skip(8 + encoding_.offset_size);
  } else {
    shapes = info_.number(encoding_.offset_size);
    encoding_.address_size = info_.byte();
  }
  if (!info_.ok() || encoding_.version < 2 || encoding_.version > 5) return;
  if (encoding_.address_size != 8) return;
  shapes_ = file_.abbreviations(abbreviations_base + shapes, encoding_);
  root_ = read_entry(info_.position(), &attributes_);
}

Entry Unit::read_entry(uint64_t offset, RootAttributes* root) {
  if (!shapes_ || offset <= offset_ || offset >= end_) return {};
  Entry entry{.unit = this, .offset = offset};
  if (const uint64_t code = info_.seek(offset).uleb(); code != 0) {
    const Shape* shape = shapes_->find(code, file_.section(Section::Abbrev));
    if (shape == nullptr) return {};
    entry.tag = shape->tag;
    entry.has_children = shape->has_children;
    for (uint32_t index = shape->first_field; index < shape->end_field; ++index) {
      const Field& field = shapes_->field(index);
      Value value = field.size ? Value{field.form, info_.number(*field.size)}
                               : read_value(info_, field.form, encoding_);
      if (field.form == DW_FORM_implicit_const) value.number = field.constant;
      Value* place = place_of(field.attribute, entry);
      if (place == nullptr && root != nullptr) place = place_of(field.attribute, *root);
      if (place != nullptr) *place = value;
    }
  }
  entry.next = info_.position();
  return info_.ok() ? entry : Entry();
}

Entry Unit::follow(Value reference) {
  if (is_within_unit(reference.form)) return entry_at(offset_ + reference.number);
  if (skeleton_ != nullptr) return {};
  if (reference.form == DW_FORM_ref_addr) return file_.entry_at(reference.number);
  const bool in_alt = reference.form == DW_FORM_GNU_ref_alt || reference.form == DW_FORM_ref_sup4 ||
                      reference.form == DW_FORM_ref_sup8;
  return in_alt && file_.alt() != nullptr ? file_.alt()->entry_at(reference.number) : Entry();
}

uint64_t Unit::skip_values(const Shape& shape, bool wants_sibling) {
  wants_sibling = wants_sibling && shape.has_sibling;
  if (shape.size && !wants_sibling) {
    info_.skip(*shape.size);
    return 0;
  }
  uint64_t sibling = 0;
  for (uint32_t index = shape.first_field; index < shape.end_field; ++index) {
    const Field& field = shapes_->field(index);
    if (wants_sibling && field.attribute == DW_AT_sibling && is_within_unit(field.form)) {
      sibling = offset_ + read_value(info_, field.form, encoding_).number;
    } else if (field.size) {
      info_.skip(*field.size);
    } else {
      read_value(info_, field.form, encoding_);
    }
  }
  return sibling;
}

uint64_t Unit::scan(const Entry& top, const std::function<void(const Outline&)>& visit,
                    Scan manner) {
  if (!top || !top.has_children) return top.next;
  std::array<uint64_t, max_entry_depth> parents;
  size_t depth = 0;
  parents[depth++] = top.offset;
  uint64_t offset = top.next;
  while (depth > 0 && offset < end_) {
    const uint64_t code = info_.seek(offset).uleb();
    if (code == 0) {
      --depth;
      offset = info_.position();
      continue;
    }
    const Shape* shape = shapes_->find(code, file_.section(Section::Abbrev));
    if (shape == nullptr || depth == parents.size()) return end_;
    const uint64_t sibling =
        skip_values(*shape, manner == Scan::Quick && shape->tag != DW_TAG_namespace);
    const Outline outline{offset, shape->tag, parents[depth - 1], depth, shape->has_code};
    if (shape->has_children && sibling < info_.position()) parents[depth++] = offset;
    offset = std::max(sibling, info_.position());
    if (visit) visit(outline);
  }
  return offset;
}

uint64_t Unit::next_sibling(const Entry& entry) {
  const uint64_t stated = offset_ + entry.sibling.number;
  const bool is_stated = is_within_unit(entry.sibling.form) && stated >= entry.next;
  return is_stated ? stated : scan(entry, {}, Scan::Quick);
}

uint64_t Unit::indexed(Section section, Value base, uint64_t index, unsigned size) const {
  Cursor& table = file_.section(section).seek(base.number + index * size);
  const uint64_t value = table.number(size);
  return base && table.ok() ? value : UINT64_MAX;
}

std::string Unit::text(Value value, Section holder) const {
  const auto read = [](File* file, Section section, uint64_t offset) {
    return file == nullptr ? "" : file->section(section).seek(offset).string(max_symbol_bytes);
  };
  switch (value.form) {
    case DW_FORM_string:
      return read(&file_, holder, value.number);
    case DW_FORM_strp:
      return read(&file_, Section::Str, value.number);
    case DW_FORM_line_strp:
      return read(&file_, Section::LineStr, value.number);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
      return read(file_.alt(), Section::Str, value.number);
    case DW_FORM_GNU_str_index:
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
      return read(&file_, Section::Str,
                  indexed(Section::StrOffsets, attributes_.strings_base, value.number,
                          encoding_.offset_size));
    default:
      return {};
  }
}

}  // namespace wick::debuginfo::dwarf
