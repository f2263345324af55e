// The names in a perf map, in the form that Wick gives to the same functions when it reads their
// runtime itself.
#pragma once

#include "runtime/name_pool.hpp"

namespace wick::runtime::perf_map {

// Knows the entries of V8, HotSpot and CPython. Any other keeps its text.
NamedFrame name_entry(std::string_view text);

}  // namespace wick::runtime::perf_map
