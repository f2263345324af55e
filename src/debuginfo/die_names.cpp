#include "debuginfo/die_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "debuginfo/demangle_cpp.hpp"

namespace wick::debuginfo {
namespace {

constexpr int max_scopes_in_name = 32;

std::string_view text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : std::string_view(text, strnlen(text, max_symbol_bytes));
}

// Definitions and inlined copies sit outside the scope that declares them.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (int hop = 0; hop < 8; ++hop) {
    Dwarf_Attribute link;
    Dwarf_Die target;
    const bool linked = dwarf_attr(&die, DW_AT_abstract_origin, &link) != nullptr ||
                        dwarf_attr(&die, DW_AT_specification, &link) != nullptr;
    if (!linked || dwarf_formref_die(&link, &target) == nullptr) break;
    die = target;
  }
  return die;
}

bool is_c(Dwarf_Die& die) {
  Dwarf_Die unit;
  const int language = dwarf_srclang(dwarf_diecu(&die, &unit, nullptr, nullptr));
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

bool is_type(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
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

bool has_call_operator(Dwarf_Die& type) {
  bool found = false;
  for_each_child(type, [&](Dwarf_Die& member) {
    found = found || text_of(member, DW_AT_name).starts_with("operator()");
  });
  return found;
}

}  // namespace

std::string DieNames::function_name(Dwarf_Die die, int depth) {
  std::string_view linkage = text_of(die, DW_AT_linkage_name);
  if (linkage.empty()) linkage = text_of(die, DW_AT_MIPS_linkage_name);
  // In C the linkage name is an internal alias, such as __GI_strlen.
  if (linkage.starts_with("_Z") || linkage.starts_with("_R")) return display_name(linkage);
  const std::string_view name = text_of(die, DW_AT_name);
  if (name.empty()) return display_name(linkage);
  Dwarf_Die declaration = declaration_of(die);
  if (is_c(declaration)) return bounded_name(name);
  return bounded_name(prefix(declaration, depth).append(without_template_arguments(name)));
}

std::string DieNames::prefix(Dwarf_Die die, int depth) {
  if (depth > max_scopes_in_name) return {};
  if (unit_ != die.cu) {
    unit_ = die.cu;
    nesting_.clear();
    Dwarf_Die root;
    if (dwarf_diecu(&die, &root, nullptr, nullptr) != nullptr) record_nesting(root, 0);
  }
  const auto found = std::ranges::lower_bound(nesting_, die.addr, {}, &Nesting::child);
  Dwarf_Die parent;
  if (found == nesting_.end() || found->child != die.addr ||
      dwarf_die_addr_die(dwarf_cu_getdwarf(die.cu), found->parent, &parent) == nullptr) {
    return {};
  }
  const int tag = dwarf_tag(&parent);
  if (tag == DW_TAG_subprogram) return function_name(parent, depth + 1) + "::";
  if (tag == DW_TAG_lexical_block) return prefix(parent, depth + 1);
  std::string_view name = without_template_arguments(text_of(parent, DW_AT_name));
  if (name.empty() && !is_type(tag)) name = "(anonymous namespace)";
  if (name.empty()) name = has_call_operator(parent) ? lambda_name : unnamed_type_name;
  return prefix(declaration_of(parent), depth + 1).append(name).append("::");
}

// Visits in file order, so the result is sorted.
void DieNames::record_nesting(Dwarf_Die& parent, int depth) {
  if (depth > max_die_depth) return;
  for_each_child(parent, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (!is_type(tag) && tag != DW_TAG_namespace && tag != DW_TAG_subprogram &&
        tag != DW_TAG_lexical_block) {
      return;
    }
    if (depth > 0) nesting_.push_back({child.addr, parent.addr});
    record_nesting(child, depth + 1);
  });
}

}  // namespace wick::debuginfo
