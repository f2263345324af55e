#include "debuginfo/dwarf/frames.hpp"

#include <dwarf.h>

#include "debuginfo/dwarf/names.hpp"
#include "debuginfo/dwarf/split.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr size_t max_remembered_names = 1024;

SortedTable<CodeRange> list_functions(Unit& unit, Scan manner) {
  std::vector<CodeRange> ranges;
  const auto add = [&](const Outline& each) {
    if (each.tag != DW_TAG_subprogram || !each.has_code) return;
    unit.for_each_range(unit.entry_at(each.offset), [&](uint64_t begin, uint64_t end) {
      ranges.push_back({begin, end, each.offset});
    });
  };
  unit.scan(unit.root(), add, manner);
  return make_range_table(unit.file().scratch(), std::move(ranges));
}

// Most of a unit describes types and inlined calls, and few functions are defined inside those.
Entry function_at(Unit& unit, uint64_t address) {
  UnitIndex& index = unit.file().index_of(unit);
  if (!index.outer_functions) index.outer_functions = list_functions(unit, Scan::Quick);
  auto range = find_range(*index.outer_functions, address);
  if (!range && !index.functions) index.functions = list_functions(unit, Scan::Thorough);
  if (!range) range = find_range(*index.functions, address);
  return range ? unit.entry_at(range->offset) : Entry();
}

enum class Coverage { NoCode, Elsewhere, Here };

Coverage coverage(const Entry& entry, uint64_t address) {
  Coverage found = Coverage::NoCode;
  entry.unit->for_each_range(entry, [&](uint64_t begin, uint64_t end) {
    if (found == Coverage::Here) return;
    found = address >= begin && address < end ? Coverage::Here : Coverage::Elsewhere;
  });
  return found;
}

// Adds to `chain`, which ends in `scope` or a scope around it, the calls that lead to `address`.
bool find_calls(const Entry& scope, uint64_t address, size_t depth, std::vector<Entry>& chain) {
  if (!scope.has_children || depth > max_entry_depth) return false;
  Unit& unit = *scope.unit;
  for (Entry child = unit.entry_at(scope.next); child.tag != 0;
       child = unit.entry_at(unit.next_sibling(child))) {
    const bool is_call = child.tag == DW_TAG_inlined_subroutine;
    if (!is_call && child.tag != DW_TAG_lexical_block && child.tag != DW_TAG_try_block &&
        child.tag != DW_TAG_catch_block) {
      continue;
    }
    // One with no code of its own can still have children with some.
    const Coverage covered = coverage(child, address);
    if (covered == Coverage::Elsewhere) continue;
    if (is_call) chain.push_back(child);
    if (find_calls(child, address, depth + 1, chain)) return true;
    if (is_call && covered == Coverage::Here) return true;
    if (is_call) chain.pop_back();
  }
  return false;
}

}  // namespace

const std::string& FrameFinder::name(const Entry& entry) {
  if (names_.size() > max_remembered_names) names_.clear();
  const auto [known, added] = names_.try_emplace(entry.offset);
  if (added) known->second = name_of(entry);
  return known->second;
}

uint32_t FrameFinder::start_line(const Entry& entry) {
  if (start_lines_.size() > max_remembered_names) start_lines_.clear();
  const auto [known, added] = start_lines_.try_emplace(entry.offset);
  if (added) known->second = start_line_of(entry);
  return known->second;
}

std::vector<Entry> FrameFinder::scopes_at(uint64_t address) {
  if (Unit* unit = file_.unit_for(address); unit != unit_) {
    lines_.reset();
    // Offsets in a split unit mean something else outside it.
    if (std::exchange(split_unit_, nullptr)) forget_entries();
    file_.close_spare_units();
    unit_ = unit == nullptr ? nullptr : file_.unit_for(address);
    missing_split_ = unit_ != nullptr ? split_path(*unit_) : "";
    if (unit_ != nullptr) lines_.emplace(*unit_);
    if (!missing_split_.empty() && split_ != nullptr) split_unit_ = open_split(*split_, *unit_);
    if (split_unit_) {
      missing_split_.clear();
      forget_entries();
    }
  }
  if (unit_ == nullptr) return {};
  std::vector<Entry> chain = {function_at(split_unit_ ? *split_unit_ : *unit_, address)};
  find_calls(Entry(chain.front()), address, 0, chain);
  return chain;
}

void FrameFinder::forget_entries() {
  names_.clear();
  start_lines_.clear();
}

std::string FrameFinder::callee_at(uint64_t address) {
  const std::vector<Entry> chain = scopes_at(address);
  if (chain.empty() || !chain.front()) return {};
  Unit& unit = *chain.front().unit;
  Value callee;
  unit.scan(chain.front(), [&](const Outline& each) {
    if (each.tag != DW_TAG_call_site && each.tag != DW_TAG_GNU_call_site) return;
    const Entry site = unit.entry_at(each.offset);
    if (unit.address(site.return_pc ? site.return_pc : site.low_pc) == address + 1)
      callee = site.origin;
  });
  return callee ? name_of(unit.follow(callee)) : "";
}

std::vector<SourceFrame> FrameFinder::frames_at(uint64_t address, bool name_outermost) {
  const std::vector<Entry> chain = scopes_at(address);
  if (chain.empty()) return {SourceFrame{}};
  Position position = lines_->position_at(address);
  std::vector<SourceFrame> frames;
  for (size_t index = chain.size(); index-- > 0;) {
    const Entry& scope = chain[index];
    const bool wanted = index > 0 || (name_outermost && scope);
    std::string text = wanted ? name(scope) : std::string();
    // A call has no name when the dwz file is missing; its time then goes to the caller.
    if (!text.empty() || index == 0) {
      frames.push_back({std::move(text), lines_->path(position.file), position.line,
                        start_line(scope), position.line != 0 ? position.column : 0});
    }
    position = {scope.call_file ? scope.call_file.number : UINT64_MAX,
                static_cast<uint32_t>(scope.call_line.number),
                static_cast<uint32_t>(scope.call_column.number)};
  }
  std::ranges::reverse(frames);
  frames.resize(std::min(frames.size(), max_inline_depth));
  return frames;
}

}  // namespace wick::debuginfo::dwarf
