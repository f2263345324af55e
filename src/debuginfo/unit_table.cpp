#include "debuginfo/unit_table.hpp"

#include <dwarf.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "debuginfo/demangle.hpp"

namespace wick::debuginfo {
namespace {

constexpr int max_overlapping_ranges = 16;

Dwarf_Word number_of(Dwarf_Die& die, unsigned name, Dwarf_Word otherwise) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? value : otherwise;
}

}  // namespace

void sort_ranges(std::vector<CodeRange>& ranges) {
  std::ranges::sort(ranges, {},
                    [](const auto& range) { return std::pair(range.begin, range.owner); });
  ranges.erase(std::ranges::unique(ranges, {}, &CodeRange::begin).begin(), ranges.end());
  ranges.shrink_to_fit();
}

const CodeRange* find_range(std::span<const CodeRange> sorted, elf::Address address) {
  auto after = std::ranges::upper_bound(sorted, address, {}, &CodeRange::begin);
  for (int step = 0; step < max_overlapping_ranges && after != sorted.begin(); ++step) {
    if ((--after)->contains(address)) return &*after;
  }
  return nullptr;
}

class UnitTable::Builder {
 public:
  Builder(UnitTable& table, Dwarf_Die root) : table_(table), root_(root) {
    Dwarf_Attribute attribute;
    const char* directory = dwarf_formstring(dwarf_attr(&root_, DW_AT_comp_dir, &attribute));
    if (directory != nullptr && *directory != '\0') directory_ = bounded_name(directory) + "/";
    if (dwarf_getsrcfiles(&root_, &files_, nullptr) != 0) files_ = nullptr;
  }

  void read_lines() {
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&root_, &lines, &count) != 0) return;
    auto& rows = table_.rows_;
    for (size_t index = 0; index < count; ++index) {
      const Row row = read_row(dwarf_onesrcline(lines, index));
      // Of several rows at one address, the last describes the instruction.
      if (!rows.empty() && rows.back().address == row.address) rows.pop_back();
      if (rows.empty() || rows.back().position != row.position) rows.push_back(row);
    }
  }

  void read_scopes() {
    walk(root_, none, 0);
    // A function inside another waits its turn, so that each one's calls stay together.
    while (!waiting_.empty()) {
      const auto [die, depth] = waiting_.front();
      waiting_.pop_front();
      add_function(die, depth);
    }
    sort_ranges(table_.functions_);
  }

 private:
  Row read_row(Dwarf_Line* line) {
    Dwarf_Addr address = 0;
    bool ends_sequence = false;
    int number = 0;
    Dwarf_Files* files = nullptr;
    size_t file = 0;
    dwarf_lineaddr(line, &address);
    dwarf_lineendsequence(line, &ends_sequence);
    dwarf_lineno(line, &number);
    if (ends_sequence || dwarf_line_file(line, &files, &file) != 0) return {address, {}};
    return {address, {file_text(file), static_cast<uint32_t>(number)}};
  }

  uint32_t file_text(Dwarf_Word index) {
    const auto [entry, added] = file_texts_.emplace(index, none);
    const char* name = added ? dwarf_filesrc(files_, index, nullptr, nullptr) : nullptr;
    if (name != nullptr) {
      std::string path = bounded_name(name);
      if (!path.starts_with('/') && !path.starts_with(directory_)) path.insert(0, directory_);
      entry->second = table_.add_text(bounded_name(path));
    }
    return entry->second;
  }

  void add_function(Dwarf_Die die, int depth) {
    const auto scope = static_cast<uint32_t>(table_.scopes_.size());
    const bool has_code = add_ranges(die, table_.functions_, scope);
    if (has_code) table_.scopes_.push_back({.die = dwarf_dieoffset(&die)});
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    if (!has_code && dwarf_lowpc(&die, &begin) == 0 && begin == 0 &&
        dwarf_highpc(&die, &end) == 0) {
      table_.discarded_end_ = std::max(table_.discarded_end_, end);
    }
    const auto first_call = static_cast<uint32_t>(table_.calls_.size());
    walk(die, has_code ? scope : none, depth + 1);
    if (!has_code) return;
    table_.scopes_[scope].first_call = first_call;
    table_.scopes_[scope].end_call = static_cast<uint32_t>(table_.calls_.size());
  }

  void add_call(Dwarf_Die& die, uint32_t parent, int depth) {
    const auto scope = static_cast<uint32_t>(table_.scopes_.size());
    // A call with no code of its own can still have children with some.
    if (!add_ranges(die, table_.calls_, scope) && dwarf_haschildren(&die) <= 0) return;
    const Position call{file_text(number_of(die, DW_AT_call_file, none)),
                        static_cast<uint32_t>(number_of(die, DW_AT_call_line, 0))};
    table_.scopes_.push_back({.die = dwarf_dieoffset(&die), .parent = parent, .call = call});
    walk(die, scope, depth + 1);
  }

  static bool add_ranges(Dwarf_Die& die, std::vector<CodeRange>& ranges, uint32_t scope) {
    const size_t before = ranges.size();
    for_each_range(die, [&](auto begin, auto end) { ranges.push_back({begin, end, scope}); });
    return ranges.size() > before;
  }

  void walk(Dwarf_Die& parent, uint32_t scope, int depth) {
    if (depth > max_die_depth) return;
    for_each_child(parent, [&](Dwarf_Die& child) {
      switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram:
          if (dwarf_hasattr(&child, DW_AT_declaration) == 0) waiting_.emplace_back(child, depth);
          break;
        case DW_TAG_inlined_subroutine:
          if (scope != none) add_call(child, scope, depth);
          break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
          walk(child, scope, depth + 1);
          break;
        default:
          break;
      }
    });
  }

  UnitTable& table_;
  Dwarf_Die root_;
  std::string directory_;
  Dwarf_Files* files_ = nullptr;
  std::unordered_map<Dwarf_Word, uint32_t> file_texts_;
  std::deque<std::pair<Dwarf_Die, int>> waiting_;
};

UnitTable::UnitTable(DwarfReader& reader, Dwarf_Off root) {
  const auto die = reader.die_at(root);
  if (!die) return;
  Builder builder(*this, *die);
  builder.read_lines();
  builder.read_scopes();
  if (reader.costly_to_reopen()) {
    std::unordered_map<std::string, uint32_t> known;
    for (Scope& scope : scopes_) {
      const auto [entry, added] = known.emplace(reader.name_at(scope.die), none);
      if (added) entry->second = add_text(entry->first);
      scope.name = entry->second;
    }
  }
  rows_.shrink_to_fit();
  scopes_.shrink_to_fit();
  calls_.shrink_to_fit();
}

uint32_t UnitTable::add_text(std::string_view text) {
  const auto index = static_cast<uint32_t>(texts_.size());
  texts_.append(text).push_back('\0');
  return index;
}

const char* UnitTable::name_of(DwarfReader& reader, Scope& scope) {
  if (scope.name == none) scope.name = add_text(reader.name_at(scope.die));
  return text(scope.name);
}

uint32_t UnitTable::innermost_scope(elf::Address address) const {
  const CodeRange* range = find_range(functions_, address);
  if (range == nullptr) return none;
  const Scope& function = scopes_[range->owner];
  for (uint32_t call = function.first_call; call < function.end_call; ++call) {
    if (calls_[call].contains(address)) range = &calls_[call];
  }
  return static_cast<uint32_t>(range->owner);
}

std::vector<SourceFrame> UnitTable::frames_at(DwarfReader& reader, elf::Address address) {
  const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  Position position;
  if (after != rows_.begin() && address >= discarded_end_) position = std::prev(after)->position;

  std::vector<SourceFrame> frames;
  for (uint32_t index = innermost_scope(address); index != none; index = scopes_[index].parent) {
    Scope& scope = scopes_[index];
    std::string name = name_of(reader, scope);
    // A call has no name when the dwz file is missing; its time then goes to the caller.
    if (!name.empty() || scope.parent == none) {
      frames.push_back({std::move(name), text(position.file), position.line});
    }
    position = scope.call;
  }
  if (frames.empty()) frames.push_back({"", text(position.file), position.line});
  std::ranges::reverse(frames);
  frames.resize(std::min(frames.size(), max_inline_depth));
  return frames;
}

size_t UnitTable::bytes() const {
  return sizeof *this + rows_.size() * sizeof(Row) + scopes_.size() * sizeof(Scope) +
         (functions_.size() + calls_.size()) * sizeof(CodeRange) + texts_.capacity();
}

}  // namespace wick::debuginfo
