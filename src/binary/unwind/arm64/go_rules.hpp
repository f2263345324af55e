// Rules for Go on arm64: from the function table for compiled code, and from the instructions for
// the runtime's assembly. Limits: 8 MiB read and 256 KiB decoded per view.
#pragma once

#include "elf/go_table.hpp"
#include "unwind/canvas.hpp"

namespace wick::unwind::arm64 {

void paint_go(const elf::ElfFile& file, const elf::GoTable& table, Canvas& canvas);

}  // namespace wick::unwind::arm64
