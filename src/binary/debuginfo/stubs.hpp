// Names for code that is known only by what jumps to it or where it jumps.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "debuginfo/symbol_table.hpp"

namespace wick::debuginfo {

using NamesByAddress = std::map<elf::Address, std::string>;

// The linker symbol at an address, or empty.
using SymbolAt = std::function<std::string(elf::Address)>;

// "memcpy@plt" for those of `addresses` that are in a stub of the procedure linkage table.
NamesByAddress plt_names(const elf::ElfFile& file, const SymbolAt& symbol_at,
                         std::span<const elf::Address> addresses);

// Whether any of [begin, end) is in that table.
bool holds_stubs(const elf::ElfFile& file, elf::Address begin, elf::Address end);

// A vDSO entry point is often one jump to a function with no symbol. This names such functions,
// by their start, where only one entry point leads there.
NamesByAddress vdso_jump_targets(const elf::ElfFile& file);

}  // namespace wick::debuginfo
