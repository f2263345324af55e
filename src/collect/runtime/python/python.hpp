// CPython from 3.8, as an executable or a library, with or without the GIL.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::python {

// Nothing for a file that holds no CPython. A version that cannot be read fails in attach().
std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::python
