// Guesses where a program that has yet to start will get its allocator from, so that its first
// allocation is seen. A wrong guess costs nothing: probes act only in a file that is mapped.
#pragma once

#include <string>
#include <vector>

#include "elf/elf_file.hpp"

namespace wick::heap {

// Its loader, which for musl is the C library, and those of its own and the preloaded libraries
// that are named like an allocator. At most 8. The program is to have Wick's own environment.
std::vector<std::string> likely_allocators(const elf::ElfFile& program, const std::string& path);

}  // namespace wick::heap
