#include "debuginfo/dwarf_reader.hpp"

#include <utility>

namespace wick::debuginfo {
namespace {

constexpr Dwarf_Off bytes_between_drops = 4 << 20;

}  // namespace

Dwarf* DwarfReader::dwarf() {
  if (!std::exchange(opened_, true)) {
    image_ = DwarfImage::open(*file_);
    if (image_ && alt_file_ != nullptr) alt_image_ = DwarfImage::open(*alt_file_);
    if (alt_image_) dwarf_setalt(image_->dwarf(), alt_image_->dwarf());
  }
  return image_ ? image_->dwarf() : nullptr;
}

std::optional<Dwarf_Die> DwarfReader::next_unit() {
  Dwarf_Die root;
  // Asking for a skeleton's split unit would make libdw look for .dwo files.
  units_ended_ =
      units_ended_ || dwarf() == nullptr ||
      dwarf_get_units(dwarf(), last_unit_, &last_unit_, nullptr, nullptr, &root, nullptr) != 0;
  if (units_ended_) return std::nullopt;
  if (root.addr != nullptr) last_unit_offset_ = dwarf_dieoffset(&root);
  if (last_unit_offset_ - dropped_at_ > bytes_between_drops) {
    dropped_at_ = last_unit_offset_;
    drop_pages();
  }
  return root;
}

void DwarfReader::for_each_unit(const std::function<void(Dwarf_Die&)>& visit) {
  last_unit_ = nullptr;
  units_ended_ = false;
  while (auto root = next_unit()) {
    // It is cleared for a unit of an unknown kind.
    if (root->addr != nullptr) visit(*root);
  }
}

std::optional<Dwarf_Die> DwarfReader::die_at(Dwarf_Off offset) {
  // libdw would read every earlier unit's header by itself, and leave all those pages mapped.
  while (last_unit_offset_ < offset && next_unit()) {
  }
  Dwarf_Die die;
  if (dwarf() == nullptr || dwarf_offdie(dwarf(), offset, &die) == nullptr) return std::nullopt;
  return die;
}

std::string DwarfReader::name_at(Dwarf_Off offset) {
  const auto die = die_at(offset);
  return die ? names_.name(*die) : std::string();
}

void DwarfReader::drop_pages() const {
  if (image_) image_->drop_pages();
  if (alt_image_) alt_image_->drop_pages();
}

}  // namespace wick::debuginfo
