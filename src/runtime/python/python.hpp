// CPython 3.9 to 3.14, as an executable or a library, with or without the GIL.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::python {

// Null for a file that holds no CPython. A version that cannot be read fails in attach().
std::shared_ptr<Image> recognise(const elf::ElfFile& file);

}  // namespace wick::runtime::python
