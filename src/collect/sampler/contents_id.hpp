// A short id of a file's contents, for the label `version`. Reads at most 512 KiB.
#pragma once

#include <string>

#include "elf/elf_file.hpp"

namespace wick::sampler {

inline constexpr size_t contents_id_digits = 12;

// Empty if the file cannot be read.
std::string contents_id(int fd, uint64_t size);

// From the build id, where there is one.
std::string contents_id(const elf::ElfFile& file);

}  // namespace wick::sampler
