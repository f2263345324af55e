// Names for the functions that DWARF describes, in the same style as demangled symbols.
// It must not outlive the Dwarf that its entries come from.
#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

namespace wick::debuginfo {

// Entries nested deeper than this are not visited.
constexpr int max_die_depth = 512;

template <typename Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child);
  } while (dwarf_siblingof(&child, &child) == 0);
}

class DieNames {
 public:
  // Of a function or an inlined call. Empty if it has none.
  std::string name(Dwarf_Die die) { return function_name(die, 0); }

 private:
  struct Nesting {
    void* child;
    void* parent;
  };

  std::string function_name(Dwarf_Die die, int depth);
  // "a::b::" for an entry declared in a::b.
  std::string prefix(Dwarf_Die die, int depth);
  void record_nesting(Dwarf_Die& parent, int depth);

  // DWARF has no link to a parent, so those of the unit last asked about are kept.
  Dwarf_CU* unit_ = nullptr;
  std::vector<Nesting> nesting_;
};

}  // namespace wick::debuginfo
