// The worker's job done with libdw, as quickly as its interface allows. dwarf_getscopes searches a
// whole unit for each address, so this keeps an index of each unit's functions, as Wick's reader
// does.

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>

#include "debuginfo/demangle.hpp"
#include "dwarf_reader.hpp"

namespace wick::bench {
namespace {

struct CodeRange {
  uint64_t start;
  uint64_t end;
  Dwarf_Off entry;
};
using CodeRanges = std::vector<CodeRange>;

void add_ranges(Dwarf_Die& entry, CodeRanges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    if (start != 0 && start < end) ranges.push_back({start, end, dwarf_dieoffset(&entry)});
  }
}

bool has_code(Dwarf_Die& entry) {
  return dwarf_hasattr(&entry, DW_AT_low_pc) != 0 || dwarf_hasattr(&entry, DW_AT_ranges) != 0;
}

// Without `nested` it skips the insides of types and functions, which seldom define any code.
void add_functions(Dwarf_Die& parent, bool nested, CodeRanges& ranges) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram && has_code(child)) add_ranges(child, ranges);
    if (nested || tag == DW_TAG_namespace) add_functions(child, nested, ranges);
  }
}

uint32_t number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return static_cast<uint32_t>(value);
}

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

class LibdwReader : public DwarfReader {
 public:
  LibdwReader(int fd, bool stays_open) : fd_(fd), stays_open_(stays_open) {}

  void read(std::span<const uint64_t> sorted,
            const std::function<void(const Frames&)>& visit) override {
    if (!dwarf_) dwarf_.reset(dwarf_begin(fd_, DWARF_C_READ));
    for (const uint64_t address : sorted) visit(frames_at(address));
    names_.clear();
    if (!stays_open_) dwarf_.reset();
  }

 private:
  bool find(const CodeRanges& ranges, uint64_t address, Dwarf_Die& entry) const {
    const auto after = std::ranges::upper_bound(ranges, address, {}, &CodeRange::start);
    return after != ranges.begin() && address < std::prev(after)->end &&
           dwarf_offdie(dwarf_.get(), std::prev(after)->entry, &entry) != nullptr;
  }

  bool find_unit(uint64_t address, Dwarf_Die& unit) {
    if (dwarf_addrdie(dwarf_.get(), address, &unit) != nullptr) return true;
    Dwarf_Aranges* listed = nullptr;
    size_t count = 0;
    if (dwarf_getaranges(dwarf_.get(), &listed, &count) == 0 && count != 0) return false;
    // Clang writes no .debug_aranges.
    if (units_.empty()) {
      Dwarf_CU* next = nullptr;
      while (dwarf_get_units(dwarf_.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0)
        add_ranges(unit, units_);
      std::ranges::sort(units_, {}, &CodeRange::start);
    }
    return find(units_, address, unit);
  }

  bool find_function(Dwarf_Die& unit, uint64_t address, Dwarf_Die& function) {
    for (const bool nested : {false, true}) {
      const auto [known, is_new] = functions_.try_emplace({dwarf_dieoffset(&unit), nested});
      if (is_new) {
        add_functions(unit, nested, known->second);
        std::ranges::sort(known->second, {}, &CodeRange::start);
      }
      if (find(known->second, address, function)) return true;
    }
    return false;
  }

  static bool find_inlined(Dwarf_Die parent, uint64_t address, Dwarf_Die& call) {
    Dwarf_Die child;
    for (int status = dwarf_child(&parent, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
        call = child;
        return true;
      }
      const bool may_hold =
          tag == DW_TAG_lexical_block && (!has_code(child) || dwarf_haspc(&child, address) > 0);
      if (may_hold && find_inlined(child, address, call)) return true;
    }
    return false;
  }

  const std::string& name_of(Dwarf_Die& call) {
    Dwarf_Attribute attribute;
    const char* name =
        dwarf_formstring(dwarf_attr_integrate(&call, DW_AT_linkage_name, &attribute));
    if (name == nullptr) name = dwarf_diename(&call);
    const auto [known, is_new] = names_.try_emplace(name);
    if (is_new) known->second = debuginfo::display_name(text_of(name));
    return known->second;
  }

  Frames frames_at(uint64_t address) {
    Frames frames(1);
    Dwarf_Die unit;
    if (!find_unit(address, unit)) return frames;
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    Dwarf_Die scope;
    for (bool goes_on = find_function(unit, address, scope); goes_on;) {
      goes_on = find_inlined(scope, address, scope);
      if (!goes_on) break;
      frames.back().file =
          text_of(dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr));
      frames.back().line = number_of(scope, DW_AT_call_line);
      frames.push_back({name_of(scope)});
    }
    if (Dwarf_Line* row = dwarf_getsrc_die(&unit, address)) {
      int line = 0;
      dwarf_lineno(row, &line);
      frames.back().file = text_of(dwarf_linesrc(row, nullptr, nullptr));
      frames.back().line = static_cast<uint32_t>(line);
    }
    return frames;
  }

  int fd_;
  bool stays_open_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  // These two hold offsets, and so outlast dwarf_.
  CodeRanges units_;
  std::map<std::pair<Dwarf_Off, bool>, CodeRanges> functions_;
  std::map<const char*, std::string> names_;  // for one request
};

}  // namespace

std::unique_ptr<DwarfReader> make_libdw_reader(int fd, bool stays_open) {
  return std::make_unique<LibdwReader>(fd, stays_open);
}

}  // namespace wick::bench
