#include "debuginfo/dwarf/names.hpp"

#include <dwarf.h>

#include <cstring>

#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "debuginfo/demangle_cpp.hpp"
#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr int max_scopes_in_name = 32;
constexpr int max_origin_hops = 8;

// Definitions and inlined copies sit outside the scope that declares them, and leave their names
// to the declaration.
struct Declaration {
  Entry entry;
  std::string name;
  std::string linkage_name;

  explicit Declaration(Entry next) {
    for (int hop = 0; next && hop <= max_origin_hops; ++hop) {
      entry = next;
      if (linkage_name.empty()) linkage_name = entry.unit->text(entry.linkage_name);
      if (is_mangled()) return;
      if (name.empty()) name = entry.unit->text(entry.name);
      next = entry.unit->follow(entry.origin);
    }
  }

  // In C the linkage name is an internal alias, such as __GI_strlen.
  bool is_mangled() const {
    return (entry.tag == DW_TAG_subprogram || entry.tag == DW_TAG_inlined_subroutine) &&
           (linkage_name.starts_with("_Z") || linkage_name.starts_with("_R"));
  }
};

bool is_c(const Unit& unit) {
  const uint64_t language = unit.attributes().language.number;
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

bool is_type(uint32_t tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool is_scope(uint32_t tag) {
  return is_type(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block;
}

std::string_view without_template_arguments(std::string_view name) {
  if (name.starts_with("<lambda")) return lambda_name;
  if (name.starts_with("~<lambda")) return "~{lambda}";
  if (!name.starts_with("operator")) return name.substr(0, name.find('<', 1));
  // The brackets of operator<, operator-> and operator<=> are part of the name.
  int depth = 0;
  for (size_t at = name.size() - 1; name.ends_with('>') && at > strlen("operator"); --at) {
    depth += (name[at] == '>') - (name[at] == '<');
    if (depth == 0) return trim(name.substr(0, at));
  }
  return name;
}

bool has_call_operator(const Entry& type) {
  bool found = false;
  type.unit->scan(type, [&](const Outline& member) {
    if (found || member.depth != 1 || member.tag != DW_TAG_subprogram) return;
    const Entry entry = type.unit->entry_at(member.offset);
    found = type.unit->text(entry.name).starts_with("operator()");
  });
  return found;
}

Entry parent_of(const Entry& entry) {
  Unit& unit = *entry.unit;
  auto& table = unit.file().index_of(unit).nesting;
  if (!table) {
    std::vector<Nesting> nesting;
    unit.scan(unit.root(), [&](const Outline& each) {
      if (each.depth > 1 && is_scope(each.tag)) nesting.push_back({each.offset, each.parent});
    });
    table.emplace(unit.file().scratch(), nesting);
  }
  SortedTable<Nesting>::Reader reader(*table);
  const size_t count = reader.count_up_to(entry.offset);
  if (count == 0 || reader.at(count - 1).key != entry.offset) return {};
  return unit.entry_at(reader.at(count - 1).parent);
}

std::string function_name(const Entry& function, int depth);

// "a::b::" for an entry declared in a::b.
std::string prefix(const Entry& entry, int depth) {
  const Entry parent = depth > max_scopes_in_name ? Entry() : parent_of(entry);
  if (!is_scope(parent.tag)) return {};
  if (parent.tag == DW_TAG_subprogram) return function_name(parent, depth + 1) + "::";
  if (parent.tag == DW_TAG_lexical_block) return prefix(parent, depth + 1);
  const Declaration scope(parent);
  std::string_view name = without_template_arguments(scope.name);
  if (name.empty() && !is_type(parent.tag)) name = "(anonymous namespace)";
  if (name.empty()) name = has_call_operator(parent) ? lambda_name : unnamed_type_name;
  return prefix(scope.entry, depth + 1).append(name).append("::");
}

std::string function_name(const Entry& function, int depth) {
  const Declaration declared(function);
  if (declared.is_mangled() || declared.name.empty()) return display_name(declared.linkage_name);
  if (is_c(*declared.entry.unit)) return bounded_name(declared.name);
  return bounded_name(
      prefix(declared.entry, depth).append(without_template_arguments(declared.name)));
}

}  // namespace

std::string name_of(const Entry& function) {
  return function_name(function, 0);
}

// A definition leaves out what it shares with its declaration.
uint32_t start_line_of(const Entry& function) {
  Entry entry = function;
  for (int hop = 0; entry && !entry.decl_line && hop < max_origin_hops; ++hop) {
    entry = entry.unit->follow(entry.origin);
  }
  return static_cast<uint32_t>(entry.decl_line.number);
}

}  // namespace wick::debuginfo::dwarf
