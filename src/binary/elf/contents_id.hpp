// A short id of a file's contents: the label `version`, and what tells a rewritten file from one
// whose ctime has moved for another reason. Reads at most 512 KiB.
#pragma once

#include <string>

#include "elf/elf_file.hpp"

namespace wick::elf {

inline constexpr size_t contents_id_digits = 12;

// Empty if the file cannot be read.
std::string contents_id(int fd, uint64_t size);

// From the build id, where there is one.
std::string contents_id(const ElfFile& file);

}  // namespace wick::elf
