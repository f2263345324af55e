// Finds V8's builtins in a file, stripped or not: they are over a megabyte of code with no call
// frame information. Reads at most 8 MiB.
#pragma once

#include <optional>

#include "runtime/runtime.hpp"

namespace wick::runtime::v8 {

inline constexpr uint64_t most_builtin_bytes = 16 << 20;

std::optional<FileRange> find_builtins(const elf::ElfFile& file);

}  // namespace wick::runtime::v8
