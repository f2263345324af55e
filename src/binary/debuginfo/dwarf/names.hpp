// Names for the functions that DWARF describes, in the same style as demangled symbols.
#pragma once

#include <string>

#include "debuginfo/dwarf/unit.hpp"

namespace wick::debuginfo::dwarf {

// Of a function or an inlined call. Empty if it has none.
std::string name_of(const Entry& function);

// The line of its definition, or 0.
uint32_t start_line_of(const Entry& function);

}  // namespace wick::debuginfo::dwarf
