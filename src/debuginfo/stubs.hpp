// Names for code that is known only by what jumps to it or where it jumps. x86-64 only so far.
#pragma once

#include <map>
#include <span>
#include <string>

#include "debuginfo/symbol_table.hpp"

namespace wick::debuginfo {

using NamesByAddress = std::map<elf::Address, std::string>;

// "memcpy@plt" for those of `addresses` that are in a stub of the procedure linkage table.
NamesByAddress plt_names(const elf::ElfFile& file, std::span<const SymbolTable> tables,
                         std::span<const elf::Address> addresses);

// A vDSO entry point is often one jump to a function with no symbol. This names such functions,
// by their start, where only one entry point leads there.
NamesByAddress vdso_jump_targets(const elf::ElfFile& file);

}  // namespace wick::debuginfo
