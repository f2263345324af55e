// Finds the rest of a unit that -gsplit-dwarf has left only the skeleton of.
#pragma once

#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {

// Where the compiler wrote it. Empty if the unit is no skeleton.
std::string split_path(const Unit& skeleton);

// Null unless `split`, which is a .dwo file or a package, has it from the same compilation.
std::unique_ptr<Unit> open_split(File& split, const Unit& skeleton);

}  // namespace wick::debuginfo::dwarf
