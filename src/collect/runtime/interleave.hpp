// Makes one stack of the native frames and the chain of Python frames: each native frame of the
// evaluation loop gives way to the Python frames that it runs.
#pragma once

#include <functional>

#include "runtime/python/code_names.hpp"
#include "runtime/runtime.hpp"

namespace wick::runtime::python {

// Appends from the leaf. `unnamed` stands for a loop whose frames are not known.
void interleave(const Stack& stack, wick_python_anchor anchor, wick_walk_status native_status,
                const std::function<uint64_t(const CodeFrame&)>& name, uint64_t unnamed,
                std::vector<uint64_t>& frames);

}  // namespace wick::runtime::python
