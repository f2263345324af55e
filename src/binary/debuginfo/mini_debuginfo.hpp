// MiniDebugInfo: an xz-compressed ELF file of symbols in .gnu_debugdata.
// Limits: 32 MiB inflated, 80 MiB for the decoder (xz -9 asks for 65).
#pragma once

#include "base/fd.hpp"
#include "elf/elf_file.hpp"

namespace wick::debuginfo {

// A memfd that holds the inner file, or no descriptor.
Fd extract_mini_debuginfo(const elf::ElfFile& file);

}  // namespace wick::debuginfo
