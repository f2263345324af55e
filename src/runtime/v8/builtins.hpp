// Finds V8's builtins in a file, stripped or not: they are over a megabyte of code with no call
// frame information. Reads at most 8 MiB.
#pragma once

#include <optional>

#include "elf/elf_file.hpp"

namespace wick::runtime::v8 {

// Offsets in the file.
struct Builtins {
  uint64_t start = 0;
  uint64_t end = 0;
};

std::optional<Builtins> find_builtins(const elf::ElfFile& file);

}  // namespace wick::runtime::v8
