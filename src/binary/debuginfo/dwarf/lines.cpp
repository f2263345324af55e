#include "debuginfo/dwarf/lines.hpp"

#include <dwarf.h>

#include "debuginfo/demangle.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr size_t max_names = 65536;
constexpr int rows_per_checkpoint = 64;

}  // namespace

LineTable::LineTable(Unit& unit) : unit_(unit), in_(unit.file().section(Section::Line)) {
  if (!unit.attributes().lines) return;
  const uint64_t end =
      in_.seek(unit.attributes().lines.number).end_of_record(encoding_.offset_size);
  encoding_.version = static_cast<unsigned>(in_.number(2));
  if (encoding_.version < 2 || encoding_.version > 5) return;
  if (encoding_.version == 5) in_.skip(2);  // the sizes of addresses and segments
  const uint64_t header_size = in_.number(encoding_.offset_size);
  const uint64_t program = in_.position() + header_size;
  address_step_ = in_.byte();
  in_.skip(encoding_.version >= 4 ? 2 : 1);  // operations per instruction; default of is_stmt
  const int base = in_.byte();
  line_base_ = base < 0x80 ? base : base - 0x100;
  line_range_ = in_.byte();
  first_special_ = in_.byte();
  for (unsigned code = 1; code < first_special_; ++code) operand_counts_[code] = in_.byte();
  directories_ = encoding_.version == 5 ? read_names() : read_old_names(false);
  files_ = encoding_.version == 5 ? read_names() : read_old_names(true);
  if (!in_.ok() || line_range_ == 0) return;
  program_ = program;
  end_ = end;
}

std::vector<LineTable::Name> LineTable::read_names() {
  std::vector<std::pair<uint64_t, uint64_t>> columns(in_.byte());
  for (auto& [meaning, form] : columns) {
    meaning = in_.uleb();
    form = in_.uleb();
  }
  const uint64_t count = in_.uleb();
  if (count > max_names) in_.invalidate();
  std::vector<Name> names;
  while (in_.ok() && names.size() < count) {
    Name& name = names.emplace_back();
    for (const auto& [meaning, form] : columns) {
      const Value value = read_value(in_, form, encoding_);
      if (meaning == DW_LNCT_path) name.text = value;
      if (meaning == DW_LNCT_directory_index) name.directory = value.number;
    }
  }
  return names;
}

// Before DWARF 5 these count from 1.
std::vector<LineTable::Name> LineTable::read_old_names(bool files) {
  std::vector<Name> names(1);
  for (uint64_t start = in_.position(); in_.byte() != 0; start = in_.position()) {
    if (names.size() == max_names) in_.invalidate();
    in_.skip_string();
    names.push_back({{DW_FORM_string, start}, files ? in_.uleb() : 0});
    if (!files) continue;
    in_.uleb();  // its time
    in_.uleb();  // and size
  }
  return names;
}

std::string LineTable::path(uint64_t file) {
  if (file >= files_.size()) return {};
  const auto [known, added] = paths_.try_emplace(file);
  if (!added) return known->second;
  std::string path = unit_.text(files_[file].text, Section::Line);
  const auto put_under = [&](const std::string& directory) {
    if (path.empty() || path.starts_with('/') || directory.empty()) return;
    path.insert(0, directory + "/");
  };
  if (const uint64_t directory = files_[file].directory; directory < directories_.size()) {
    put_under(unit_.text(directories_[directory].text, Section::Line));
  }
  const std::string home = unit_.text(unit_.attributes().directory);
  if (!path.starts_with(home + "/")) put_under(home);
  return known->second = bounded_name(path);
}

// Returns whether it made a row.
bool LineTable::run_extended(Row& row) {
  const uint64_t size = in_.uleb();
  const uint8_t code = size == 0 ? 0 : in_.byte();
  if (code == DW_LNE_set_address && size == 9) {
    row.address = in_.number(8);
  } else if (size > 0) {
    in_.skip(size - 1);
  }
  return row.ends_sequence = code == DW_LNE_end_sequence;
}

bool LineTable::next_row(Row& row) {
  if (row.ends_sequence) row = {};
  while (in_.position() < end_) {
    const uint8_t code = in_.byte();
    if (code >= first_special_) {
      const unsigned special = code - first_special_;
      row.address += special / line_range_ * address_step_;
      row.line += static_cast<uint32_t>(line_base_) + special % line_range_;
      return true;
    }
    switch (code) {
      case 0:
        if (run_extended(row)) return true;
        break;
      case DW_LNS_copy:
        return true;
      case DW_LNS_advance_pc:
        row.address += in_.uleb() * address_step_;
        break;
      case DW_LNS_advance_line:
        row.line += static_cast<uint32_t>(in_.sleb());
        break;
      case DW_LNS_set_file:
        row.file = static_cast<uint32_t>(in_.uleb());
        break;
      case DW_LNS_set_column:
        row.column = static_cast<uint32_t>(in_.uleb());
        break;
      case DW_LNS_const_add_pc:
        row.address += (255U - first_special_) / line_range_ * address_step_;
        break;
      case DW_LNS_fixed_advance_pc:
        row.address += in_.number(2);
        break;
      default:
        for (unsigned left = operand_counts_[code]; left > 0; --left) in_.uleb();
    }
  }
  return false;
}

SortedTable<LineCheckpoint> LineTable::make_checkpoints() {
  std::vector<LineCheckpoint> checkpoints;
  std::optional<LineCheckpoint> open;
  bool discarded = false;
  int rows = 0;
  in_.seek(program_);
  for (Row row; next_row(row); ++rows) {
    if (!open) discarded = is_discarded(row.address);
    // A checkpoint is the first of the rows at its address.
    const bool due = open && rows >= rows_per_checkpoint && row.address > open->end;
    if (open) open->end = row.address;
    if (open && (due || row.ends_sequence)) {
      if (!discarded && open->key < open->end) checkpoints.push_back(*open);
      open.reset();
    }
    if (open || row.ends_sequence) continue;
    open = {row.address, row.address, in_.position(), row.file, row.line, row.column};
    rows = 0;
  }
  return make_range_table(unit_.file().scratch(), std::move(checkpoints));
}

Position LineTable::position_at(uint64_t address) {
  auto& checkpoints = unit_.file().index_of(unit_).lines;
  if (!checkpoints) checkpoints = make_checkpoints();
  const auto start = find_range(*checkpoints, address);
  if (!start) return {};
  in_.seek(start->offset);
  Row row{start->key, start->file, start->line, static_cast<uint32_t>(start->column)};
  // Of several rows at one address, the last describes the instruction.
  Position position{row.file, row.line, row.column};
  while (next_row(row) && !row.ends_sequence && row.address <= address) {
    position = {row.file, row.line, row.column};
  }
  return position;
}

}  // namespace wick::debuginfo::dwarf
