// Where a file's symbol tables say that functions start. Reads at most 2 MiB of each table.
#pragma once

#include <functional>
#include <vector>

#include "unwind/code.hpp"

namespace wick::unwind {

// Those that start in `range`. A very long name is empty.
using FunctionVisitor = std::function<void(Range code, std::string_view name)>;
void for_each_function(const elf::ElfFile& file, Range range, const FunctionVisitor& visit);

// Sorted. The cold part of a function has a symbol but is never called, so it is left out.
std::vector<elf::Address> function_symbols(const elf::ElfFile& file, Range range);

}  // namespace wick::unwind
