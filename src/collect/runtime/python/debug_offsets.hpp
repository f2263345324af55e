// From 3.13, _PyRuntime opens with _Py_DebugOffsets, a table of numbers with no names. Each release
// inserts more, so a struct's numbers are found by their shape and not by their position.
#pragma once

#include <array>

#include "runtime/python/build.hpp"

namespace wick::runtime::python {

using DebugOffsets = std::array<uint64_t, 256>;  // and whatever follows the table

// False if a struct is not found.
bool use_debug_offsets(Build& build, const DebugOffsets& table);

}  // namespace wick::runtime::python
