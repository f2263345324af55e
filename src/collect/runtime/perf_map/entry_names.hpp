// The names in a perf map, in the form that Wick gives to the same functions when it reads their
// runtime itself.
#pragma once

#include "profile/source_frame.hpp"

namespace wick::runtime::perf_map {

// Knows the entries of V8, HotSpot and CPython. Any other keeps its text.
SourceFrame name_entry(std::string_view text);

}  // namespace wick::runtime::perf_map
