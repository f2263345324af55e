// Finds the symbols of a batch of addresses in one pass over each table. No index is built: the
// pass costs less than sorting would, and leaves nothing in memory.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "debuginfo/symbol_table.hpp"

namespace wick::debuginfo {

// Where the unwind tables say that the function around an address starts.
using FunctionStart = std::function<std::optional<elf::Address>(elf::Address)>;

// One linker symbol for each of `addresses`, which are sorted; empty where none is certain.
std::vector<std::string> find_symbols(std::span<const SymbolTable> tables,
                                      std::span<const elf::Address> addresses,
                                      const FunctionStart& function_start);

}  // namespace wick::debuginfo
